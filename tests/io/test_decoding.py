"""A file's encoding is found from a bounded sample, and UTF-8 is never taken for another."""

import io
import random
import tracemalloc

import pytest

from obverse.errors import ObverseError
from obverse.io.decoding import choose_encoding
from obverse.io.examples import read_examples
from obverse.io.options import TableOptions
from obverse.io.phrases import read_phrases

TEXTS = {
    "gbk": ["我的包裹已经晚了一个星期", "这个月的账单金额不对"],
    "shift_jis": ["荷物がまだ届いていません", "請求書の金額が間違っています"],
    "windows-1250": ["Przesyłka spóźnia się już tydzień", "Na fakturze jest błędna kwota, proszę"],
    "windows-1251": ["Посылка опаздывает уже на неделю", "В счёте указана неверная сумма"],
    "windows-1252": ["It’s a week late – again", "The café charged me £5 twice"],
    "mac-roman": ["Le colis est déjà très en retard", "La facture a été payée à temps"],
}


def table(texts):
    return "text\tlabel\n" + "".join(f"{text}\t{n}\n" for n, text in enumerate(texts))


@pytest.mark.parametrize("encoding", TEXTS)
def test_a_legacy_encoding_is_read_without_a_flag(file, encoding):
    assert read_examples(file(table(TEXTS[encoding]).encode(encoding))).texts == TEXTS[encoding]
    assert read_phrases(file("\n".join(TEXTS[encoding]).encode(encoding))) == TEXTS[encoding]


@pytest.mark.parametrize("given", [None, "gbk", "windows-1252", "utf-16-le", "cp037"])
def test_valid_utf_8_is_never_misread(given):
    # Each could pass for another encoding, or for a file that is no text.
    pieces = [
        "é",
        "Ã©",
        "服务",
        "🙂",
        "\x1b[0m",
        "~{<:~}",
        "+AGE-",
        "BM",
        "ID3",
        "%PDF-",
        "\n",
        "\0",
    ]
    pieces += ['<meta charset="koi8-r">', "a" * 127, "a" * 5000]
    if given == "utf-16-le":
        pieces.remove("\0")  # letters between NULs are just what the flag says to expect
    for rng in map(random.Random, range(150)):
        text = "".join(rng.choices(pieces, k=rng.randrange(1, 9))) + "é"
        found, is_guess = choose_encoding(io.BytesIO(text.encode()), given)
        assert (found, is_guess) == ("utf-8", False), text[:200]


@pytest.mark.parametrize("encoding", ["iso2022_jp", "utf-16-le", "utf-32-be", "cp037", "koi8-u"])
def test_any_encoding_that_python_knows_can_be_named(file, encoding):
    texts = {"iso2022_jp": TEXTS["shift_jis"], "koi8-u": TEXTS["windows-1251"]}.get(encoding, "ab")
    path = file(table(texts).encode(encoding))
    assert read_examples(path, saved_as=TableOptions(encoding=encoding)).texts == list(texts)


def test_a_large_file_is_sampled_and_a_late_fault_is_refused_by_its_line(file):
    content = table(["服务很好" * 50] * 10_000).encode() + b"caf\xe9\t1\n"
    choose_encoding(io.BytesIO(b"\xc3\xa9"), None)  # the import is not to be counted
    tracemalloc.start()
    assert choose_encoding(io.BytesIO(content), None) == ("utf-8", False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(content) / 3
    with pytest.raises(ObverseError, match="not all utf-8, as in line 10002"):
        read_examples(file(content))


@pytest.mark.parametrize("texts", TEXTS.values())
def test_with_utf_8_named_a_damaged_byte_is_refused_by_its_line(file, texts):
    path = file(table(texts * 3).encode() + b"caf\xe9\t1\n")
    with pytest.raises(ObverseError, match="not all utf-8, as in line 8"):
        read_examples(path, saved_as=TableOptions(encoding="utf-8"))
    assert read_examples(path, saved_as=TableOptions(encoding="cp1252")).texts[-1] == "café"
