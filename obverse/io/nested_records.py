"""The records of tools that nest their texts and answers, made flat."""

from collections.abc import Iterator
from typing import Any

from obverse.errors import ObverseError
from obverse.io.label_cells import as_value
from obverse.io.raw_rows import as_text

Record = dict[str, Any]


def is_label_studio_task(record: Record) -> bool:
    """Whether a `record` is a task of Label Studio's full JSON export."""
    annotated = "annotations" in record or "completions" in record
    return annotated and isinstance(record.get("data"), dict)


def label_studio_records(tasks: list[Record]) -> tuple[list[Record], list[str]]:
    """The data of each of the `tasks` with a column for each question, and those columns' names."""
    try:
        answers = [_label_studio_answers(task) for task in tasks]
    except (AttributeError, KeyError, TypeError) as error:
        raise ObverseError("its annotations are not as Label Studio exports them.") from error
    asked = list(dict.fromkeys(question for found in answers for question in found))
    # Spans are kept only where there is nothing else, so that reading the labels can name them.
    questions = [question for question in asked if question is not None] or asked
    columns = {question: question if len(questions) > 1 else "label" for question in questions}
    # A label that was imported with the task must not stand in for the annotator's.
    taken, records = {*questions, "label"} if questions else set(), []
    for task, found in zip(tasks, answers, strict=True):
        record = {f"data.{key}" if key in taken else key: v for key, v in task["data"].items()}
        for question, column in columns.items():
            if labels := found.get(question):
                record[column] = as_value(list(dict.fromkeys(labels))) if question else labels
            elif next(_annotations(task), None) is not None:
                record[column] = []
        records.append(record)
    return records, list(map(as_text, columns.values()))


def _annotations(task: Record) -> Iterator[Record]:
    every = task.get("annotations") or task.get("completions") or ()
    return (one for one in every if not (one.get("was_cancelled") or one.get("skipped")))


def _label_studio_answers(task: Record) -> dict[str | None, list[Any]]:
    """The labels that each question got. Spans are under None."""
    found: dict[str | None, list[Any]] = {}
    for annotation in _annotations(task):
        for result in annotation["result"]:
            value = result.get("value", {})
            if "start" in value:
                found.setdefault(None, []).append(value)
                continue
            chosen = [value["rating"]] if "rating" in value else value.get("choices", [])
            for label in (*chosen, *map("/".join, value.get("taxonomy", ()))):
                found.setdefault(str(result.get("from_name")), []).append(as_text(label))
    return found


def flat_records(record: Record) -> Iterator[Record]:
    """The rows in one `record` of Argilla 2 or of spaCy 2. Any other record is one row as it is."""
    match record:
        case {"fields": dict(fields), "responses": dict(responses)}:
            # This export gives no response's status, but a record is pending until it is answered.
            status = "pending" if record.get("status") == "pending" else "submitted"
            answers = {
                f"{question}.responses": {"value": given, "status": status}
                for question, given in responses.items()
            }
            metadata = record["metadata"] if isinstance(record.get("metadata"), dict) else {}
            yield {"id": record.get("id"), **metadata, **fields, **answers}
        case {"paragraphs": [{"raw": _}, *_] as paragraphs} if all(
            isinstance(paragraph, dict) for paragraph in paragraphs
        ):
            yield from ({"text": one.get("raw"), "cats": one.get("cats")} for one in paragraphs)
        case _:
            yield record
