"""The commands that work on a pipeline project."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from obverse.cli.choices import TABLE, takes
from obverse.errors import ObverseError, warn
from obverse.pipeline.template import stage_scripts, template_folder
from obverse.spec import TrainSpec, flag_of

if TYPE_CHECKING:
    from obverse.io.inputs import Inputs

_USUAL_K = 16


@takes("pairs", "tests", "production", *TABLE, "encoder")
def init(
    spec: TrainSpec,
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to make the project.")],
    data: Annotated[str | None, Option(metavar="FILE", help="Your labelled file.")] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="The test files' groups, for the worst group.")
    ] = None,
    compare: Annotated[
        bool, Option("--compare", help="Compare methods on your files, over seeds.")
    ] = False,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            metavar="NAME",
            help="One more method to compare: ours, or your module:Class. May be repeated.",
        ),
    ] = None,
) -> None:
    """Make a pipeline project: the default studies, or with --data one on your files."""
    from obverse.io.inputs import data_problems, read_inputs, refuse_untrainable
    from obverse.pipeline.files.settings import FileStudy
    from obverse.pipeline.project import create_project, locate_from

    if methods and not compare:
        raise ObverseError("--method needs --compare.")
    if compare and not (data and spec.pairs and spec.tests):
        raise ObverseError(
            "--compare needs --data to train on, --pairs to draw from, and --test to score on."
        )
    if compare and spec.production:
        raise ObverseError("--compare does not use --production. Give only one.")
    studies = None
    if data is not None:
        if folders := [
            file for file in (data, *spec.tests, *spec.production) if Path(file).is_dir()
        ]:
            raise ObverseError(
                f"{folders[0]} is a folder, and a project can track only tables that are one file. "
                "Save its texts as a table, or use `obverse train`, which reads folders."
            )
        inputs = read_inputs(data, spec)
        problems = list(data_problems(inputs))
        refuse_untrainable(problems)
        for problem in problems:
            warn(problem)
        encoder = Path(spec.encoder)
        shared: dict[str, Any] = spec.changed | {
            "data": locate_from(folder, data),
            "pairs": spec.pairs and locate_from(folder, spec.pairs),
            "tests": [locate_from(folder, file) for file in spec.tests],
            "encoder": str(encoder.resolve()) if encoder.is_dir() else spec.encoder,
            "group": group,
        }
        if compare:
            studies = {"comparisons": {"comparison": _comparison(shared, inputs, methods or [])}}
        else:
            shared["production"] = [locate_from(folder, file) for file in spec.production]
            studies = {"files": {"model": {"data": None} | FileStudy(**shared).model_dump()}}
    elif given := [*map(flag_of, spec.changed), *["--group"] * bool(group)]:
        raise ObverseError(f"{' and '.join(given)} would need --data.")
    create_project(folder, studies)
    print(f"Made {folder}. Run it there with `obverse run` or `dvc repro`.")


def _comparison(files: dict[str, Any], inputs: "Inputs", methods: list[str]) -> dict[str, Any]:
    """The study for `init --compare`: the usual methods and the user's, on these files."""
    from obverse.research.settings.comparisons import ComparisonStudy
    from obverse.research.studies.comparisons.files import pool_of
    from obverse.research.studies.comparisons.suite import parse_method

    for name in methods:
        parse_method(name)
    if not (pairs := len(pool_of(inputs))):
        raise ObverseError(f"{files['pairs']} has no usable pair, so there is nothing to compare.")
    every = list(dict.fromkeys(["original", "added", "recommended", *methods]))
    k = min(_USUAL_K, pairs)
    study = ComparisonStudy(**files, methods=every, k=[k], seeds=10, baseline="original")
    return study.model_dump(exclude={"suite", "score_on"})


def run(
    preset: Annotated[str | None, Option(metavar="NAME", help="An overlay in presets/.")] = None,
    study: Annotated[str | None, Option(metavar="NAME", help="Run this study alone.")] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="Run the offsets studies with this encoder alone.")
    ] = None,
    edits: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="Change a parameter for this run. May be repeated."
        ),
    ] = None,
    wait: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How long to wait for another run here.")
    ] = 3600,
) -> None:
    """Bring the project in this folder up to date. Exits with 1 if a new model is refused."""
    import runpy

    from obverse.pipeline.graph import exclusive, read_graph
    from obverse.pipeline.project import do_without_git
    from obverse.pipeline.stage import REFUSALS
    from obverse.pipeline.temporary_server import prefect_server
    from obverse.pipeline.tracking.environment import prepare_environment
    from obverse.pipeline.upgrade import upgrade_if_unedited
    from obverse.pipeline.watchdog import watched
    from obverse.pipeline.workspace import edits_for, resolve, work_folder
    from obverse.research.kinds import Settings

    project, edits = Path.cwd(), edits or []
    upgrade_if_unedited(project, wait)
    settings, studies = resolve(Settings, project, preset, edits, study)
    if encoder:
        edits += edits_for(settings, encoder)
        settings, studies = resolve(Settings, project, preset, edits, study)
        every = settings.studies.by_name
        studies = [name for name in studies if every[name].takes_encoder_option] or studies
    prepare_environment(project)
    do_without_git(project)
    os.environ.update(watched())
    with exclusive(project, wait):
        folder = work_folder(project, settings, preset, edits)
        print("Starting the flow.", file=sys.stderr)
        (folder / REFUSALS).unlink(missing_ok=True)
        flow = str(template_folder() / "flows" / "pipeline.py")
        with prefect_server(lambda: (runpy.run_path(flow), read_graph(folder, studies))) as loaded:
            names, graph = loaded
            print(f"Report: {names['pipeline'](project, folder, graph)}")
        refusals = (
            json.loads((folder / REFUSALS).read_bytes()) if (folder / REFUSALS).exists() else {}
        )
    if refused := [refusals[name] for name in studies if name in refusals]:
        print(*refused, sep="\n", file=sys.stderr)
        raise Exit(1)


def stage(
    name: Annotated[str, Argument(metavar="NAME", help="The stage's script, such as embed.")],
    key: Annotated[str, Argument(metavar="[KEY]", help="Its study or corpus.")] = "",
) -> None:
    """Run one stage's script in this folder. The stages of dvc.yaml call this."""
    if name not in (scripts := stage_scripts()):
        raise ObverseError(f"There is no stage script {name!r}. There are: {', '.join(scripts)}.")
    # A new interpreter loads only what the script imports, which is what its fingerprint covers.
    os.execv(sys.executable, [sys.executable, "-P", str(scripts[name]), key])


def table(
    study: Annotated[str, Argument(metavar="STUDY", help="A study that has run in this project.")],
    kind: Annotated[Literal["latex", "markdown"], Option("--format")] = "markdown",
) -> None:
    """Print the table of a study's latest run, with marks that follow the paired tests."""
    from obverse.pipeline.latest import latest_study
    from obverse.research.report.paper_tables import paper_tables

    print(paper_tables(latest_study(Path.cwd(), study), kind), end="")


def ui(
    prefect_port: Annotated[int, Option(min=1, max=65535, metavar="PORT")] = 4200,
    mlflow_port: Annotated[int, Option(min=1, max=65535, metavar="PORT")] = 5000,
    browser: Annotated[bool, Option(help="Open both pages.")] = True,
) -> None:
    """Serve Prefect's and MLflow's pages for the project in this folder, on loopback."""
    import webbrowser

    from obverse.pipeline.tracking.servers import serve_pages
    from obverse.pipeline.workspace import resolve
    from obverse.research.kinds import Settings

    resolve(Settings, Path.cwd())

    def announce(tool: str, address: str) -> None:
        print(f"{tool}: {address}", flush=True)
        if browser:
            webbrowser.open(address)

    serve_pages(Path.cwd(), prefect_port, mlflow_port, announce)
