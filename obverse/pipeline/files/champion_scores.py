"""What a retrained model must pass, and be no worse at, to become the champion."""

from pathlib import Path

from obverse.io.examples import Examples, read_examples
from obverse.io.inputs import Inputs
from obverse.io.options import TableOptions
from obverse.model.folder import load_model
from obverse.pipeline.files.settings import FileStudy
from obverse.spec import TrainSpec


def held_out_scores(study: FileStudy, project: Path, folder: Path) -> dict[str, float]:
    """A model's accuracy and worst group's accuracy on each of a study's test files.

    Args:
        study: Names the test files. If it names no `group`, the classes are the groups.
        project: The folder that their paths start from.
        folder: The model folder.
    """
    from obverse.model.scoring import score

    model, scores = load_model(folder), {}
    saved_as = TableOptions.of_tests(study)
    for test in study.tests:
        usual = study.text_column or model.text_column, study.label or model.label_column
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
    how = TableOptions.of_tests(study) if study.tests else TableOptions.of(study)
    texts = [
        text
        for file in study.tests or [study.data]
        for text in read_examples(project / file, usual=model.columns, saved_as=how).texts
    ]
    inputs = Inputs(Examples("the test files", texts))
    outcomes = check_behaviour(model, inputs, TrainSpec(), Expectations(), built_in=False)
    return [f"the test {shortfall(test)}" for test in outcomes.tests if not test.passed]
