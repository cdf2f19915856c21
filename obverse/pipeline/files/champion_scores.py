"""What a retrained model must pass, and be no worse at, to become the champion."""

from pathlib import Path

from obverse.fields import join_columns
from obverse.io.examples import read_examples
from obverse.io.inputs import options_for_tests
from obverse.io.options import TableOptions
from obverse.model.folder import load_model
from obverse.pipeline.files.settings import FileStudy


def held_out_scores(study: FileStudy, project: Path, folder: Path) -> dict[str, float]:
    """A model's accuracy and worst group's accuracy on each of a study's test files.

    Args:
        study: Names the test files. If it names no `group`, the classes are the groups.
        project: The folder that their paths start from.
        folder: The model folder.
    """
    from obverse.model.scoring import score

    model, scores = load_model(folder), {}
    saved_as = options_for_tests(TableOptions(not study.no_header, study.encoding))
    for test in study.tests:
        usual = join_columns(study.text) or model.text_column, study.label or model.label_column
        examples = read_examples(project / test, group=study.group, usual=usual, saved_as=saved_as)
        examples.groups = examples.groups or [""] * len(examples.texts)
        found = score(model, examples)
        scores[f"the accuracy on {test}"] = found["accuracy"]
        scores[f"the worst group of {test}"] = found["worst_group"]
    return scores


def failed_tests(study: FileStudy, project: Path, folder: Path) -> list[str]:
    """Each failure of a model at the behaviour tests of its own task, in words.

    Args:
        study: Names the files whose texts become the cases: its test files, or else its data.
        project: The folder that their paths start from.
        folder: The model folder, which says what the model was trained to ignore and swap.
    """
    from obverse.report.behaviour import shortfall
    from obverse.workflow.testing import Expectations, check_behaviour

    model = load_model(folder)
    if not model.task.ignore and not model.task.swap:
        return []
    saved_as = TableOptions(not study.no_header, study.encoding)
    how = options_for_tests(saved_as) if study.tests else saved_as
    texts = [
        text
        for file in study.tests or [study.data]
        for text in read_examples(project / file, usual=model.task.columns, saved_as=how).texts
    ]
    outcomes = check_behaviour(model, texts, Expectations(), gating_only=True)
    return [f"the test {shortfall(test)}" for test in outcomes.tests if not test.passed]
