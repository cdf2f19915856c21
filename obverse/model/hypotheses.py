"""What the reader is asked about a task's texts."""

from collections.abc import Sequence
from typing import Any

from obverse.encoding.catalogue import describe_reader, locate
from obverse.errors import ObverseError
from obverse.language.label_names import name_in_words
from obverse.model.trained import Reader
from obverse.records import Record
from obverse.spec import TrainSpec

MOST_HYPOTHESES = 16


def reader_for(spec: TrainSpec, labels: Sequence[Any], text_column: Record) -> Reader | None:
    """How a model of these `labels` and this `text_column` uses the reader, if its `spec` has one.

    The reader's model is downloaded here.
    """
    if not spec.uses("reader"):
        return None
    hypotheses = hypotheses_of(spec, labels, text_column)
    model = locate(describe_reader(spec.reader_model))[0]
    return Reader(model, hypotheses, not spec.uses("encoder"))


def hypotheses_of(spec: TrainSpec, labels: Sequence[Any], text_column: Record) -> tuple[str, ...]:
    """The `spec`'s descriptions, or failing any, a statement for each of the `labels` with a name.

    If `text_column` is two fields, they are read against each other, and so need none.
    """
    found = list(spec.describe.values())
    if not found and isinstance(text_column, str):
        names = filter(None, map(name_in_words, labels))
        found = [f"This text is about {name}." for name in names]
        if not found:
            raise ObverseError(
                f"The reader needs to know what a label means, and {labels[:5]} do not say. "
                "Add a statement that is true of one label's texts, as in "
                f"--describe '{labels[-1]}=The food was good.'"
            )
    if len(set(found)) > MOST_HYPOTHESES:
        raise ObverseError(
            f"The reader would read each text {len(set(found))} times, once for each description "
            f"or label, and the limit is {MOST_HYPOTHESES}. Give --describe for just the labels "
            "that the encoder confuses, with --features both."
        )
    return tuple(dict.fromkeys(found))
