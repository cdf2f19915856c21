"""A study's tables as LaTeX or Markdown, for a paper. Names are escaped, and so stay text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from obverse.pipeline.tables import HIGHER, LOWER, Study
from obverse.report.grid import Grid
from obverse.research.report.tables import headline_grids

Format = Literal["latex", "markdown"]

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # after `\\`, these would be its argument
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    HIGHER: r"$^{\uparrow}$",
    LOWER: r"$^{\downarrow}$",
}
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])")


def paper_tables(study: Study, kind: Format) -> str:
    """The means and deviations of a `study` at every k, in the format `kind`."""
    write = _latex if kind == "latex" else _markdown
    return "\n\n".join(map(write, headline_grids(study))) + "\n"


def write_paper_files(study: Study, folder: Path) -> None:
    """Write a `study`'s `table.tex`, `table.md`, `figure.pdf` and `figure.svg` into `folder`."""
    from obverse.research.report.paper_figure import paper_figure

    (folder / "table.tex").write_text(paper_tables(study, "latex"), encoding="utf-8")
    (folder / "table.md").write_text(paper_tables(study, "markdown"), encoding="utf-8")
    (folder / "figure.pdf").write_bytes(paper_figure(study, "pdf"))
    (folder / "figure.svg").write_bytes(paper_figure(study, "svg"))


def _caption(grid: Grid) -> str:
    return f"{grid.title}. Means ± standard deviations over the seeds. {grid.note}".strip()


def _latex(grid: Grid) -> str:
    def text(cell: str) -> str:
        return " ".join(cell.split()).translate(str.maketrans(_LATEX))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    columns = "l" * grid.left + "r" * (len(grid.header) - grid.left)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{text(_caption(grid))}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            line(grid.header),
            r"\midrule",
            *map(line, grid.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _markdown(grid: Grid) -> str:
    def text(cell: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", " ".join(cell.split()))

    rule = ["---" if at < grid.left else "--:" for at in range(len(grid.header))]
    rows = [list(map(text, grid.header)), rule, *(list(map(text, row)) for row in grid.rows)]
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", text(_caption(grid))])
