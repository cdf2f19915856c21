"""An edit that changed a prediction wrongly, as the audit and the behaviour tests show it."""

from typing import Any, NamedTuple

from obverse.records import Record, joined


class Failure(NamedTuple):
    """A case that failed.

    Attributes:
        text: The text.
        changed: Its changed version.
        prediction: The label that the classifier gave the text.
        changed_prediction: The label that it gave the changed version.
        expected: The right labels of the two, or None if they only had to be equal.
    """

    text: Record
    changed: Record
    prediction: Any
    changed_prediction: Any
    expected: list[Any] | None = None

    def as_facts(self) -> dict[str, Any]:
        """The failure for JSON, with each side on one line."""
        return self._asdict() | {"text": joined(self.text), "changed": joined(self.changed)}
