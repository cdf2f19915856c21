"""Which texts an encoder cannot read. The texts are model-written."""

import pytest
from tokenizers import Tokenizer

from obverse.encoding.catalogue import MULTILINGUAL_ENCODER, REVISIONS
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast.packed import PackedBackend
from obverse.encoding.readability import Readability
from obverse.spec import DEFAULT_ENCODER

BYTE_LEVEL_ENCODER = "sentence-transformers/all-distilroberta-v1"
FOREIGN = [
    "这家餐厅的菜很香",
    "中国人大",  # an English vocabulary has each of these four
    "这个iPhone很好",
    "とてもおいしかったです",
    "음식이 정말 맛있어요",
    "Еда была очень вкусной",
    "Το φαγητό ήταν υπέροχο",
    "الطعام لذيذ جدا",
    "खाना बहुत अच्छा था",
    "อาหารอร่อยมาก",
    "😀😀",
    "😡 👎!",
]
READABLE = [
    "Great 😀 😀 😀",
    "ok 👍🏽 🇫🇷 🫠",
    "Café très naïve",
    "We had 饺子 and loved it",
    "“…”",
    ":)",
    "10/10",
    "",
]


@pytest.mark.parametrize("name", [DEFAULT_ENCODER, BYTE_LEVEL_ENCODER, MULTILINGUAL_ENCODER])
def test_only_an_english_vocabulary_cannot_read_other_scripts_or_emoji_alone(name):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(name, "tokenizer.json", revision=REVISIONS.get(name))
    tokenizer = Tokenizer.from_file(path)
    tokenizer.no_padding()
    readability = Readability(tokenizer, added_tokens=2)
    flagged = [
        text
        for text in FOREIGN + READABLE
        if readability.is_unreadable(text, tokenizer.encode(text).ids)
    ]
    assert flagged == ([] if name == MULTILINGUAL_ENCODER else FOREIGN)


def test_the_prompt_does_not_make_a_text_readable():
    texts = ["fine", "x" * 200, "很香 " * 300, "word " * 600]
    found = list(Encoder(DEFAULT_ENCODER, "cpu").inspect(texts))
    assert [text.unreadable for text in found] == [False, True, True, False]
    assert [text.cut for text in found] == [False, False, True, True]


def test_an_inspected_text_is_not_tokenised_again(monkeypatch, tmp_path):
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path))
    encoder, texts = Encoder(DEFAULT_ENCODER, "cpu"), ["one", "two words", "and a third"]
    [expected] = encoder.run([texts])
    list(encoder.inspect(texts[1:]))
    tokenised, tokenise = [], PackedBackend.tokenise
    monkeypatch.setattr(
        PackedBackend, "tokenise", lambda self, new: tokenised.extend(new) or tokenise(self, new)
    )
    assert abs(encoder.encode(texts) - expected).max() < 0.02
    assert tokenised == ["one"]
