"""Time and peak memory of `obverse audit` on 100,000 short rows, with a TF-IDF function."""

import csv
import json
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks import data
from benchmarks.audit import plant
from benchmarks.timing import Records, measured
from obverse.research.studies.comparisons.intents import Intents

_ROWS = 100_000
# The model is trained beforehand, so that its training is not timed.
_FUNCTION = """
import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer

stored = dict(np.load("model.npz"))
words = TfidfVectorizer(ngram_range=(1, 2), vocabulary=stored["terms"].tolist())
words.idf_ = stored["idf"]


def classify(texts):
    logits = words.transform(texts) @ stored["weights"].T + stored["intercepts"]
    return [dict(zip(stored["labels"], row)) for row in softmax(logits, axis=1)]
"""


def _write_rows_and_model() -> list[str]:
    """Writes into the current folder, and returns the planted phrases."""
    sample, random = Intents(data.source, "test").sample(0), np.random.RandomState(0)
    texts, labels = sample.training["text"].to_list(), sample.training["label"].to_list()
    signatures = dict(list(sample.signatures.items())[:3])
    words = TfidfVectorizer(ngram_range=(1, 2))
    vectors = words.fit_transform(plant(texts, labels, signatures, 0))
    model = LogisticRegression(C=10, max_iter=500).fit(vectors, labels)
    np.savez(
        "model.npz",
        terms=words.get_feature_names_out().astype(str),
        idf=words.idf_,
        weights=model.coef_,
        intercepts=model.intercept_,
        labels=model.classes_,
    )
    Path("tfidf.py").write_text(_FUNCTION, encoding="utf-8")
    # Banking77 is too small, so its texts recur. A number makes each row distinct.
    rows = random.randint(len(texts), size=_ROWS)
    many, their_labels = [f"{n} {texts[r]}" for n, r in enumerate(rows)], [labels[r] for r in rows]
    signed = plant(many, their_labels, signatures, 0)
    with Path("rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(signed, their_labels, strict=True)])
    return list(signatures.values())


def run() -> Records:
    with TemporaryDirectory() as folder, chdir(folder):
        planted = _write_rows_and_model()
        record = measured("audit tfidf:classify rows.csv --json", "audit.json")
        found = json.loads(Path("audit.json").read_bytes())
    top = [one["phrase"] for one in found["phrases"][:5] if one["shortcut"]]
    share = sum(phrase in top for phrase in planted) / len(planted)
    return {"audit_scale": {"rows": found["rows"], **record, "planted_found": share}}
