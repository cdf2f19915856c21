import numpy as np
import pytest
from cleanlab.filter import find_label_issues
from scipy.special import softmax

from obverse.audit.confident_learning import wrong_label_count


@pytest.mark.filterwarnings("ignore:May not flag")
@pytest.mark.parametrize("classes", [2, 3, 8, 30])
def test_the_count_is_that_of_cleanlab(classes):
    for rng in map(np.random.default_rng, range(40)):
        labels = np.r_[:classes, rng.integers(classes, size=rng.choice([10, 60, 400]))]
        logits = (
            rng.normal(size=(len(labels), classes)) + 3 * rng.random() * np.eye(classes)[labels]
        )
        probabilities = softmax(logits, axis=1)
        expected = find_label_issues(labels, probabilities, n_jobs=1).sum()
        assert wrong_label_count(labels, probabilities) == expected
