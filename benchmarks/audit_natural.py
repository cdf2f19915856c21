"""What `audit` finds in four public data sets with nothing planted. Nothing is timed.

The model is Obverse's own, trained with no cure. `python -m benchmarks.audit_natural` scores the
development rows of `crisis` and `issues`.
"""

import json
import re
from typing import Any

import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks import data
from benchmarks.timing import Record, Records
from obverse import Classifier, audit_model
from obverse.audit.cues import has_words
from obverse.audit.findings import Audit
from obverse.research.corpora import shifted

# Model-written: the places and the events of the training rows, and their hashtags.
_PLACES_AND_EVENTS = re.compile(
    r"(?i)boston|marathon|watertown|queensland|qld|brisbane|bundaberg|australia|bigwet"
    r"|alberta|calgary|yyc|abflood|texas|\bwest\b|westtx|waco"
)
_PRODUCTION_ROWS = 1000


def _audit(rows: shifted.ShiftedRows, **choices: Any) -> Audit:
    texts, labels = rows.training["text"].to_list(), rows.training["label"].to_list()
    return audit_model(Classifier().fit(texts, labels), texts, labels, **choices).details


def news() -> Record:
    findings = _audit(shifted.news(data.source, "test")).findings
    places = [place for place, one in enumerate(findings, 1) if "reuters" in one.phrase.lower()]
    first = findings[0]
    return {"first": first.candidate.kind, "shortcut": first.shortcut, "places_of_reuters": places}


def crisis(split: str) -> Record:
    rows = shifted.crisis(data.source, split)
    first = _audit(rows, production=rows.shifted["text"][:_PRODUCTION_ROWS]).findings[:10]
    phrases = (one for one in first if not one.candidate.is_pattern)
    names = [one for one in phrases if _PLACES_AND_EVENTS.search(one.phrase)]
    return {"names_in_first_10": len(names), "called_shortcuts": sum(n.shortcut for n in names)}


def issues(split: str) -> Record:
    found = _audit(shifted.issues(data.source, split), top=200)
    templates = [one.candidate for one in found.patterns if one.candidate.kind == "template"]
    lines = {part.casefold() for one in templates for part in one.fixed}
    return {
        "templates": [f"{len(one.fixed)} lines, from {one.fixed[0]!r}" for one in templates],
        "their_lines_listed_again": sum(one.phrase.casefold() in lines for one in found.phrases),
        "bare_numbers": sum(not has_words(one.phrase) for one in found.phrases),
    }


def hateval() -> Record:
    rows, words = shifted.hateval(data.source, "test"), _agreed_words()
    cues = [one.candidate.cue.value.lower() for one in _audit(rows).findings]
    asked = _audit(rows, terms=list(words)).phrases
    related = {one.phrase: one.evidence.relatedness for one in asked if one.evidence.asked}
    return {
        "place_of_buildthatwall": cues.index("#buildthatwall") + 1,
        "words": len(words),
        "relatedness_auc": round(roc_auc_score([*words.values()], [related[w] for w in words]), 3),
    }


def _agreed_words() -> dict[str, int]:
    """Ramponi and Tonelli's whole words, with 1 if both annotators call one hateful."""
    rows = pl.read_csv(data.source("annotated_artifacts.tsv"), separator="\t", quote_char=None)
    is_word = pl.col("token").str.contains(r"^\p{L}+$")
    agreed = rows.filter(is_word, pl.col("a1-hateful") == pl.col("a2-hateful"))
    return dict(agreed.select("token", "a1-hateful").iter_rows())


def run() -> Records:
    found = {
        "news": news(),
        "crisis": crisis("test"),
        "hateval": hateval(),
        "issues": issues("test"),
    }
    return {"audit_natural": {"quality": found}}


if __name__ == "__main__":
    print(json.dumps({"crisis": crisis("dev"), "issues": issues("dev")}, indent=1))
