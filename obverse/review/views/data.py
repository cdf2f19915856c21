"""The view Data: what `obverse check` finds."""

from fastapi import APIRouter

from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid, percent
from obverse.review.views.exchange import Facts, Live, grid_facts, in_words

routes = APIRouter()

_LISTED = 200


@routes.get("/data")
def data(review: Live) -> Facts:
    """The problems of a `review`'s files and training, and the labels that may be wrong."""
    sources, session, suspects = review.files, review.session.value, review.suspects.value
    of_whole = {(one.kind, one.file) for one in sources.problems}
    later = [p for p in (session.problems if session else ()) if (p.kind, p.file) not in of_whole]
    rows = [
        [excerpt(text, width=300), in_words(label), in_words(likely), percent(chance), f"{row:,}"]
        for row, text, label, likely, chance in (suspects or [])[:_LISTED]
    ]
    note = "A model that never saw these rows gives them another label. Read each first."
    note += f" These are the first {_LISTED}." * (len(suspects or []) > _LISTED)
    grid = Grid("", ["text", "label", "likelier label", "% sure", "row"], rows, 3, note)
    return {
        "counts": [(str(label), count) for label, count in sources.whole.training.counts.items()],
        "problems": list(map(str, [*sources.problems, *later])),
        "suspects": None if suspects is None else grid_facts(grid),
    }
