"""The scores on which a retrained model must be no worse than the champion."""

from pathlib import Path

from obverse.io.examples import read_examples
from obverse.model.folder import load_model
from obverse.settings import FileStudy


def held_out_scores(study: FileStudy, project: Path, folder: Path) -> dict[str, float]:
    """Each test file's accuracy and worst group. With no `group`, the classes are the groups."""
    from obverse.model.scoring import score

    model, scores = load_model(folder), {}
    for test in study.tests:
        usual = study.text or model.text_column, study.label or model.label_column
        examples = read_examples(project / test, group=study.group, usual=usual)
        examples.groups = examples.groups or [""] * len(examples.texts)
        found = score(model, examples)
        scores[f"the accuracy on {test}"] = found["accuracy"]
        scores[f"the worst group of {test}"] = found["worst_group"]
    return scores
