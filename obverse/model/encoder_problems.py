"""What the encoder cannot see of a user's files."""

from collections.abc import Iterator
from itertools import compress
from typing import TYPE_CHECKING

from obverse.encoding.catalogue import MULTILINGUAL_ENCODER
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem, counted
from obverse.language.cleaning import Cleaning

if TYPE_CHECKING:
    from obverse.encoding.features import Features


def encoder_problems(inputs: Inputs, encoder: "Features", cleaning: Cleaning) -> Iterator[Problem]:
    """What of the `inputs`, after a `cleaning`, is past the `encoder`'s limit or vocabulary."""
    limit = encoder.limit
    for examples in (inputs.training, *inputs.tests):
        texts = list(map(cleaning, examples.texts))
        if rows := list(compress(examples.rows, (not text for text in texts))):
            message = (
                f"{counted(len(rows), 'text')} of which all is ignored. Such a text gets no "
                "prediction, and counts as wrong"
            )
            yield Problem("emptied_text", examples.name, message, rows)
        found = list(encoder.inspect(texts))
        if rows := list(compress(examples.rows, (text.unreadable for text in found))):
            message = f"{counted(len(rows), 'text')} {unreadable_advice(encoder)}"
            yield Problem("unreadable_text", examples.name, message, rows)
        if rows := list(compress(examples.rows, (text.cut for text in found))):
            message = f"{counted(len(rows), 'text')} truncated at {limit}"
            yield Problem("cut_text", examples.name, message, rows)
    if inputs.pairs:
        pairs = [
            pair._replace(text=cleaning(pair.text), revised=cleaning(pair.revised))
            for pair in inputs.pairs.both_kinds
        ]
        # A pair that keeps its label loses nothing if its whole edit is ignored.
        pairs = [p for p in pairs if p.text != p.revised or p.label != p.revised_label]
        old, new = (
            encoder.tokenise([p.text for p in pairs]),
            encoder.tokenise([p.revised for p in pairs]),
        )
        if rows := [pair.row for pair, a, b in zip(pairs, old, new, strict=True) if a == b]:
            message = (
                f"{counted(len(rows), 'pair')} whose edit the model cannot see: it lies past "
                f"{limit}, or changes only case, spacing or unknown symbols"
                + ", or what is ignored"
                * bool(cleaning)
            )
            yield Problem("cut_edit", inputs.pairs.name, message, rows)
        sides = (
            encoder.unreadable([p.text for p in pairs]),
            encoder.unreadable([p.revised for p in pairs]),
        )
        if rows := [pair.row for pair, a, b in zip(pairs, *sides, strict=True) if a or b]:
            message = f"{counted(len(rows), 'pair')} {unreadable_advice(encoder)}"
            yield Problem("unreadable_text", inputs.pairs.name, message, rows)


def unreadable_advice(encoder: "Features") -> str:
    """What to say after a count of texts that the `encoder` cannot read."""
    advice = f"For other scripts and for emoji, train with --encoder {MULTILINGUAL_ENCODER}"
    if encoder.encoder and encoder.encoder.spec.name == MULTILINGUAL_ENCODER:
        advice = "Check the file's --encoding, or train with an --encoder made for this script"
    return f"that the encoder cannot read, as its vocabulary lacks much of the text. {advice}"
