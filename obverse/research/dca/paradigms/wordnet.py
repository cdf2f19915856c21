"""Candidate substitutes from WordNet, by the rules of RCDA (Chen et al. 2021)."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import nltk
from nltk.corpus import stopwords, wordnet

from obverse.errors import ObverseError
from obverse.research.dca.paradigms.lexicon import Lexicon

PACKAGES = {
    "wordnet": "corpora/wordnet.zip",
    "stopwords": "corpora/stopwords.zip",
    "averaged_perceptron_tagger_eng": "taggers/averaged_perceptron_tagger_eng",
}
CANDIDATES = 3
ATTEMPTS = 3


def missing_packages() -> list[str]:
    """The NLTK data packages that are not in any of NLTK's folders, `NLTK_DATA` included."""

    def present(resource: str) -> bool:
        try:
            return bool(nltk.data.find(resource))
        except LookupError:
            return False

    return [
        package
        for package, resource in PACKAGES.items()
        if not (present(resource) or present(resource.removesuffix(".zip")))
    ]


def fetch_packages() -> None:
    """Download what is missing. NLTK checks each file against the hash in its index."""
    for attempt in range(ATTEMPTS):
        with suppress(OSError, ValueError):  # as when NLTK refuses a proxy
            if all(nltk.download(package, quiet=True) for package in missing_packages()):
                return
        time.sleep(attempt)
    raise ObverseError(
        f"Could not download NLTK's {', '.join(missing_packages())} through "
        f"{nltk.downloader.Downloader.DEFAULT_URL}. Check the connection. NLTK uses a proxy only "
        "if you set NLTK_ALLOW_PROXIED_URLOPEN=1. Or run "
        "`python -m nltk.downloader -d FOLDER NAME` elsewhere and set NLTK_DATA=FOLDER."
    )


def antonyms(word: str) -> set[str]:
    """The first antonym of each lemma in the word's synsets and in those similar to them."""
    synsets = [near for synset in wordnet.synsets(word) for near in (synset, *synset.similar_tos())]
    lemmas = [lemma for synset in synsets for lemma in synset.lemmas() if lemma.antonyms()]
    names = {lemma.antonyms()[0].name().lower() for lemma in lemmas}
    return {name for name in names if "_" not in name and name != word}


def synonyms(word: str) -> set[str]:
    """The single, unhyphenated lemmas of the word's synsets that do not contain it."""
    names = {name.lower() for synset in wordnet.synsets(word) for name in synset.lemma_names()}
    return {name for name in names if "_" not in name and "-" not in name and word not in name}


def build_lexicon(sentences: Sequence[Sequence[str]]) -> Lexicon:
    """Each word's most frequent candidate substitutes. Stop words get none.

    Adjectives, adverbs and verbs get antonyms, or failing those synonyms. Common nouns get
    synonyms. Tags and frequencies come from `sentences`, so pass only the training split.
    """
    counts = Counter(word for sentence in sentences for word in sentence)
    seen = defaultdict(set)
    for sentence, tagged in zip(sentences, tags(sentences), strict=True):
        for word, tag in zip(sentence, tagged, strict=True):
            seen[word].add(tag)
    lexicon = {}
    for word in sorted(counts.keys() - set(stopwords.words("english"))):
        if any(tag.startswith(("JJ", "RB", "VB")) for tag in seen[word]):
            candidates = antonyms(word) or synonyms(word)
        else:
            candidates = synonyms(word) if seen[word] & {"NN", "NNS"} else set()
        if candidates:
            lexicon[word] = sorted(candidates, key=lambda one: (-counts[one], one))[:CANDIDATES]
    return lexicon


_RELATIONS: dict[str, Callable[[Any], Iterable[Any]]] = {
    "synonym": lambda synset: [synset],
    "hypernym": lambda synset: synset.hypernyms(),
    "hyponym": lambda synset: synset.hyponyms(),
    "sibling": lambda synset: [
        s for above in synset.hypernyms() for s in above.hyponyms() if s != synset
    ],
}


def _relatives(word: str, relation: str) -> set[str]:
    if relation == "antonym":
        return antonyms(word)
    synsets = [near for synset in wordnet.synsets(word) for near in _RELATIONS[relation](synset)]
    names = {name.lower() for synset in synsets for name in synset.lemma_names()}
    return {name for name in names if name.isalpha() and name != word}


def related_words(sentences: Sequence[Sequence[str]], relation: str) -> Lexicon:
    """The WordNet relatives of each word, most frequent first. Stop words get none.

    Args:
        sentences: They give the words and their frequencies.
        relation: `antonym`, `synonym`, `hypernym`, `hyponym` or `sibling`.
    """
    counts = Counter(word for sentence in sentences for word in sentence)
    found = {
        word: sorted(_relatives(word, relation), key=lambda one: (-counts[one], one))
        for word in sorted(counts.keys() - set(stopwords.words("english")))
    }
    return {word: others for word, others in found.items() if others}


def tags(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """The Penn Treebank part-of-speech tag of each word in `sentences`."""
    return [[tag for _, tag in one] for one in nltk.pos_tag_sents(list(map(list, sentences)))]
