"""The cosines to float32 that docs/encoding.md gives. The texts are model-written.

Run this file as a script, with encoders' names as its arguments, to measure that page's table.
"""

import sys

import pytest

from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from obverse.spec import DEFAULT_ENCODER

REVIEW = (
    "We booked the room for three nights in March, mostly because it was near the station. The "
    "desk clerk lost our reservation, found it again, and then apologised with two free coffees. "
    "The bed was firm, the shower barely worked, and the street stayed loud until 2 a.m. "
)
FUNCTION = """def mean(xs):
    total = 0
    for x in xs:
        total += x
    return total / len(xs)
"""
TEXTS = {
    "one word": "good awful no a 7 ? the refund Paris ok antidisestablishmentarianism lol".split(),
    "512 tokens": [REVIEW * 10, "very " * 600, FUNCTION * 25, " ".join(map(str, range(600)))],
    "code": [
        FUNCTION,
        "SELECT id, COUNT(*) FROM orders WHERE total > 9.5 GROUP BY id;",
        "for (int i = 0; i < n; ++i) { a[i] ^= b[i] << 3; }",
        '{"user": {"id": 41, "tags": ["a", "b"], "ok": null}}',
        '<div class="row"><a href="/x?y=1&amp;z=2">go</a></div>',
        "grep -rnE '^[a-z_]+\\(' . | sort -u > /dev/null 2>&1",
    ],
    "other scripts": [
        "这家餐厅的菜很香",
        "とてもおいしかったです",
        "음식이 정말 맛있어요",
        "Еда была очень вкусной",
        "الطعام لذيذ جدا",
        "खाना बहुत अच्छा था",
        "อาหารอร่อยมาก",
        "😀😀",
    ],
}
PROMISED = {"int8": 0.998, "int16": 0.99999, "bfloat16": 0.999}


def vectors(name, precision, texts):
    [found] = Encoder(name, "cpu", precision).run([texts])
    return found.astype(float)


def cosines(found, exact):
    return (found * exact).sum(axis=1) / ((found**2).sum(axis=1) * (exact**2).sum(axis=1)) ** 0.5


@pytest.mark.parametrize("precision", PROMISED)
def test_the_default_encoder_keeps_the_promised_cosine(precision):
    if precision != "bfloat16" and not kernels.available():
        pytest.skip("needs AVX2 and the compiled kernels")
    texts = [text for kind in ("one word", "code", "other scripts") for text in TEXTS[kind][:3]]
    if precision != "bfloat16":  # emulated, it takes seconds for one long text
        texts += TEXTS["512 tokens"][:2]
    found, exact = (vectors(DEFAULT_ENCODER, kind, texts) for kind in (precision, "float32"))
    assert cosines(found, exact).min() > PROMISED[precision]


if __name__ == "__main__":
    every_text = [text for texts in TEXTS.values() for text in texts]
    for name in sys.argv[1:]:
        exact = vectors(name, "float32", every_text)
        for precision in PROMISED:
            found = iter(cosines(vectors(name, precision, every_text), exact))
            least = {kind: min(next(found) for _ in texts) for kind, texts in TEXTS.items()}
            print(name, precision, *(f"{kind}: {value:.7f}" for kind, value in least.items()))
