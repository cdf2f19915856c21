"""The commands that work on a pipeline project."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from obverse.cli.options import EncoderName, Encoding, Label, NoHeader, PairsFile, Tests, Text
from obverse.errors import ObverseError, warn
from obverse.fields import join_columns
from obverse.io.options import TableOptions
from obverse.model.options import DEFAULT_ENCODER
from obverse.pipeline.template import stage_scripts, template_folder


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to make the project.")],
    data: Annotated[str | None, Option(metavar="FILE", help="Your labelled file.")] = None,
    pairs: PairsFile = None,
    test: Tests = None,
    text: Text = None,
    label: Label = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="The test files' groups, for the worst group.")
    ] = None,
    no_header: NoHeader = False,
    encoding: Encoding = None,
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
    if compare and not (data and pairs and test):
        raise ObverseError(
            "--compare needs --data to train on, --pairs to draw from, and --test to score on."
        )
    studies = None
    if data is not None:
        if folders := [file for file in (data, *(test or ())) if Path(file).is_dir()]:
            raise ObverseError(
                f"{folders[0]} is a folder, and a project can track only tables that are one file. "
                "Save its texts as a table, or use `obverse train`, which reads folders."
            )
        saved_as = TableOptions(not no_header, encoding)
        inputs = read_inputs(data, pairs, test or (), join_columns(text), label, saved_as=saved_as)
        problems = list(data_problems(inputs))
        refuse_untrainable(problems)
        for problem in problems:
            warn(problem)
        shared: dict[str, Any] = {
            "data": locate_from(folder, data),
            "pairs": pairs and locate_from(folder, pairs),
            "tests": [locate_from(folder, file) for file in test or ()],
            "text": text[0] if isinstance(text, list) and len(text) == 1 else text or None,
            "label": label,
            "encoder": str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder,
            "group": group,
            "no_header": no_header,
            "encoding": encoding,
        }
        if compare:
            from obverse.research.studies.first_comparison import first_comparison

            first = first_comparison(shared, inputs, methods or [])
            studies = {
                "comparisons": {"comparison": first.model_dump(exclude={"suite", "score_on"})}
            }
        else:
            study = FileStudy(
                **shared, method="recommended", class_weight="balanced", abstain_below=0.0, seed=0
            )
            studies = {"files": {"model": study.model_dump()}}
    elif pairs or test or text or label or group or encoder != DEFAULT_ENCODER:
        raise ObverseError("--pairs, --test, --text, --label, --group and --encoder need --data.")
    elif no_header or encoding:
        raise ObverseError("--no-header and --encoding need --data.")
    create_project(folder, studies)
    print(f"Made {folder}. Run it there with `obverse run` or `dvc repro`.")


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
    """Bring the project in this folder up to date, as a Prefect flow."""
    import runpy

    from obverse.pipeline.graph import exclusive
    from obverse.pipeline.project import do_without_git
    from obverse.pipeline.tracking.environment import prepare_environment
    from obverse.pipeline.watchdog import watched
    from obverse.pipeline.workspace import edits_for, resolve, work_folder
    from obverse.research.kinds import Settings

    project, edits = Path.cwd(), edits or []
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
        pipeline = runpy.run_path(str(template_folder() / "flows" / "pipeline.py"))["pipeline"]
        print(f"Report: {pipeline(project, folder, studies)}")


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
