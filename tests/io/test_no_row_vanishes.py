"""Every record of a file is used or named in a problem, however the table was saved."""

import random
from collections import Counter

import pytest

from obverse.errors import ObverseError
from obverse.io.examples import read_examples
from obverse.io.problems import reading_problems, row_problems
from tests.io.saving import WAYS, delimited, save

# Words that could pass for a column's name, a quote, a separator or a missing value.
WORDS = """the soup was cold review text label spam comment NA null 42 =1 café €5 it's 5" "so" well,
a;b c|d C# [x] {} \\ -1""".split()
LABELS = [("pos", "neg"), ("spam", "ham"), ("question", "comment", "C#"), ("0", "1", "2")]
SEEDS = range(20)


def table(seed, spaces=(" ",) * 9 + ("\n", "\t", "\r\n")):
    """Rows of 1 to 12 words. Now and then one lacks its text or its label."""
    rng = random.Random(seed)
    labels, rows = rng.choice(LABELS), []
    for number in range(rng.choice([8, 20, 70])):
        words = rng.choices(WORDS, k=rng.choice([1, 2, 6, 12]))
        text = "".join(word + rng.choice(spaces) for word in words).strip()
        label = labels[number % len(labels)]
        rows.append(rng.choices([(text, label), ("", label), (text, "")], [18, 1, 1])[0])
    return rows


def spaced(rows):
    return [(" ".join(text.split()), label) for text, label in rows]


@pytest.mark.parametrize("way", WAYS)
def test_every_row_is_read_or_counted_as_empty(tmp_path, way):
    for seed in SEEDS:
        rows = table(seed)
        examples = read_examples(tmp_path / "f", saved_as=save(tmp_path / "f", WAYS[way](rows)))
        whole = [row for row in rows if all(row)]
        assert spaced(zip(examples.texts, examples.labels, strict=True)) == spaced(whole), seed
        empty = [row for p in reading_problems(examples) if p.kind == "empty" for row in p.rows]
        assert len(set(empty) - set(examples.rows)) == len(rows) - len(whole), seed


@pytest.mark.parametrize("seed", range(3))
def test_every_file_of_a_folder_is_read(tmp_path, seed):
    rows = [row for row in table(seed) if row[1]]
    for number, (text, label) in enumerate(rows):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{number}.txt").write_bytes(text.encode())
    examples = read_examples(tmp_path)
    found = spaced(zip(examples.texts, examples.labels, strict=True))
    assert Counter(found) == Counter(spaced(row for row in rows if row[0]))
    assert len(found) + len(examples.skipped) == len(rows)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("harm", ["no header", "header among the rows", "no quoting"])
def test_a_damaged_table_is_refused_or_every_line_is_accounted_for(tmp_path, harm, separator):
    for seed in range(60):
        rows = table(seed, spaces=" ")
        header = [] if harm == "no header" else [("text", "label")]
        at = seed % 7 if harm == "header among the rows" else 0
        lines = [*rows[:at], *header, *rows[at:]]
        unquoted = "".join(separator.join(row) + "\n" for row in lines)
        save(tmp_path / "f", unquoted if harm == "no quoting" else delimited(lines, separator))
        try:
            examples = read_examples(tmp_path / "f")
        except ObverseError:
            continue
        problems = list(row_problems(examples))
        named = {row for problem in problems for row in problem.rows}
        joined = {row for p in problems if p.kind == "joined_rows" for row in p.rows}
        texts = dict(zip(examples.rows, examples.texts, strict=True))
        swallowed = sum(texts.get(row, "").count("\n") for row in joined)
        titles = sum(not all(row) for row in rows[:at])  # one cell above the header is a title
        repeats = lines.count(lines[0]) - 1 if 1 in named else 0  # of a header that is in doubt
        assert len(named | set(texts)) + swallowed + titles + repeats >= len(rows), (
            seed,
            lines[:8],
        )
