"""Rows of a text and a label, as each annotation tool exports them. An empty label is no answer."""

import csv
import io
import json

import pyarrow
import pyarrow.ipc
import pyarrow.parquet

from tests.io.saving import delimited, headed, json_lines, task, workbook


def classes_of(rows):
    """In reverse order, so that a reader which sorts the names gets them wrong."""
    return sorted({label for _, label in rows if label}, reverse=True)


def as_csv(records, cell=str):
    """As pandas writes records: lists and objects in Python's notation."""
    names = list(dict.fromkeys(key for record in records for key in record))
    cells = ([record.get(name) for name in names] for record in records)
    return delimited(headed(([v if v is None else cell(v) for v in row] for row in cells), names))


def as_parquet(table):
    table = table if isinstance(table, pyarrow.Table) else pyarrow.Table.from_pylist(table)
    pyarrow.parquet.write_table(table, saved := io.BytesIO())
    return saved.getvalue()


def as_arrow(table, start=pyarrow.ipc.new_stream):
    with start(saved := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=5)
    return saved.getvalue()


def dataset(rows, listed=False):
    """A table of Hugging Face's, with a `ClassLabel` or a list of them."""
    names = classes_of(rows)
    numbers = [names.index(label) if label else -1 for _, label in rows]
    feature = {"names": names, "_type": "ClassLabel"}
    if listed:
        feature, numbers = {"feature": feature, "_type": "List"}, [[n] for n in numbers]
    features = {"text": {"dtype": "string", "_type": "Value"}, "label": feature}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return pyarrow.table({"text": [t for t, _ in rows], "label": numbers}, metadata=metadata)


def prodigy(rows, answer):
    """A row with no label is rejected or ignored, though the annotator was offered one."""
    offered = classes_of(rows)[0]
    return [
        {"text": text, "_input_hash": n, "_task_hash": -n}
        | answer(label or offered)
        | {"answer": "accept" if label else ("reject", "ignore")[n % 2]}
        for n, (text, label) in enumerate(rows)
    ]


def cats(rows):
    return [(t, {name: float(name == y) for name in classes_of(rows)}) for t, y in rows]


def argilla_responses(rows):
    offered = classes_of(rows)[0]
    for text, label in rows:
        given = [
            (offered, "discarded"),
            (offered, "draft"),
            *[(label, "submitted")] * 2 * bool(label),
        ]
        yield text, offered, given


def argilla_feedback(rows):
    return [
        {
            "text": text,
            "topic": [{"user_id": "u", "value": one, "status": status} for one, status in given],
            "topic-suggestion": offered,
            "topic-suggestion-metadata": {"type": "model", "score": 0.5, "agent": None},
        }
        for text, offered, given in argilla_responses(rows)
    ]


def argilla_flat(rows):
    return [
        {
            "status": "completed",
            "text": text,
            "topic.responses": [one for one, _ in given],
            "topic.responses.users": ["u"] * len(given),
            "topic.responses.status": [status for _, status in given],
            "topic.suggestion": offered,
            "topic.suggestion.score": 0.5,
        }
        for text, offered, given in argilla_responses(rows)
    ]


def argilla_nested(rows):
    offered = classes_of(rows)[0]
    return [
        {
            "id": str(n),
            "fields": {"text": text},
            "metadata": {"label": offered},
            "suggestions": {"topic": {"value": offered, "score": None, "agent": None}},
            "responses": {"topic": [{"value": label or offered, "user_id": "u"}]},
            "status": "completed" if label else "pending",
        }
        for n, (text, label) in enumerate(rows)
    ]


def argilla_classic(rows):
    offered = classes_of(rows)[0]
    return [
        {
            "text": text,
            "prediction": [{"label": offered, "score": 0.9}],
            "annotation": label or offered,
            "annotation_agent": "ana",
            "multi_label": False,
            "status": "Validated" if label else "Discarded",
        }
        for text, label in rows
    ]


def label_studio_min(rows):
    return [
        {"text": text, "id": n}
        | ({"verdict": label} if label else {})
        | {"annotator": n % 2, "annotation_id": n if label else None, "lead_time": 1.5 + n % 2}
        for n, (text, label) in enumerate(rows)
    ]


def arff(rows):
    def quoted(text):
        for old, new in zip("\\'\"%\n\r\t", "\\'\"%nrt", strict=True):
            text = text.replace(old, f"\\{new}")
        return f"'{text}'" if text else "?"

    names = ",".join(map(quoted, classes_of(rows)))
    head = (
        f"% Ours\n@RELATION x\n\n@attribute 'the text' string\n@attribute @@class@@ {{{names}}}\n"
    )
    return head + "\n@data\n" + "".join(f"{quoted(t)}, {quoted(y)}\n" for t, y in rows)


def qualtrics(rows, import_ids=True):
    names = ["StartDate", "Status", "Finished", "ResponseId", "Q1", "Q2"]
    questions = ["Start Date", "Response Type", "Finished", "Response ID", "Comment", "Category"]
    ids = [[json.dumps({"ImportId": name}) for name in names]] * import_ids
    facts = (
        ["2026-01-01 10:00", "IP Address", str(n % 2 == 0), f"R_{n}"] for n in range(len(rows))
    )
    return [names, questions, *ids, *([*a, *b] for a, b in zip(facts, rows, strict=True))]


def one_hot(rows):
    names = classes_of(rows)
    return headed(
        ([t, *(int(y == n) if y else "" for n in names)] for t, y in rows), ["text", *names]
    )


EXPORTS = {
    "datasets, Parquet": lambda rows: as_parquet(dataset(rows)),
    "datasets, lists": lambda rows: as_parquet(dataset(rows, listed=True)),
    "datasets, Arrow": lambda rows: as_arrow(dataset(rows)),
    "Feather": lambda rows: as_arrow(dataset(rows), pyarrow.ipc.new_file),
    "Prodigy, binary": lambda rows: json_lines(prodigy(rows, lambda y: {"label": y})),
    "Prodigy, choice": lambda rows: json_lines(prodigy(rows, lambda y: {"accept": [y]})),
    "Prodigy, CSV": lambda rows: as_csv(prodigy(rows, lambda y: {"label": "x", "accept": [y]})),
    "Prodigy, from a database": lambda rows: as_csv(
        [{k.upper(): v for k, v in one.items()} for one in prodigy(rows, lambda y: {"label": y})]
    ),
    "spaCy": lambda rows: json_lines({"text": t, "cats": c} for t, c in cats(rows)),
    "spaCy, pairs": lambda rows: json.dumps([(t, {"cats": c}) for t, c in cats(rows)]),
    "spaCy 2": lambda rows: json.dumps(
        [
            {
                "id": 0,
                "paragraphs": [
                    {"raw": t, "cats": [{"label": k, "value": v} for k, v in c.items()]}
                    for t, c in cats(rows)
                ],
            }
        ]
    ),
    "Argilla 1, classic": lambda rows: as_parquet(argilla_classic(rows)),
    "Argilla 1, feedback": lambda rows: as_parquet(argilla_feedback(rows)),
    "Argilla 1, CSV": lambda rows: as_csv(argilla_feedback(rows)),
    "Argilla 2, JSON": lambda rows: json.dumps(argilla_nested(rows)),
    "Argilla 2, Parquet": lambda rows: as_parquet(argilla_flat(rows)),
    "Argilla 2, CSV": lambda rows: as_csv(argilla_flat(rows)),
    "Label Studio, lines": lambda rows: json_lines(
        task(t, *[[y]] * bool(y), label="old", verdict="old") for t, y in rows
    ),
    "Label Studio, JSON-MIN": lambda rows: json.dumps(label_studio_min(rows), indent=2),
    "Label Studio, CSV": lambda rows: as_csv(label_studio_min(rows)),
    "doccano": lambda rows: json_lines(
        {"id": 1, "text": t, "label": [y] * bool(y), "Comments": []} for t, y in rows
    ),
    "Rasa, JSON": lambda rows: json.dumps(
        {"rasa_nlu_data": {"common_examples": [{"text": t, "intent": y} for t, y in rows]}}
    ),
    "Rasa, YAML with metadata": lambda rows: (
        'version: "3.1"\nnlu:\n'
        + "".join(
            f"- intent: {y}\n  examples:\n  - text: {json.dumps(t)}\n    metadata: {{}}\n"
            for t, y in rows
        )
    ),
    "Weka": arff,
    "Qualtrics": lambda rows: delimited(qualtrics(rows)),
    "Qualtrics, TSV": lambda rows: delimited(qualtrics(rows), "\t").encode("utf-16"),
    "Qualtrics, workbook": lambda rows: workbook(qualtrics(rows, import_ids=False)),
    "Jira": lambda rows: delimited(
        headed(
            ([t, f"SHOP-{n}", *(y, "")[:: (1, -1)[n % 3 == 0]]] for n, (t, y) in enumerate(rows)),
            ["Summary", "Issue key", "Labels", "Labels"],
        )
    ),
    "one-hot columns": lambda rows: delimited(one_hot(rows)),
    "backslashes": lambda rows: delimited(
        headed(rows), quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"
    ),
    "single quotes": lambda rows: delimited(headed(rows), quoting=csv.QUOTE_ALL, quotechar="'"),
}
