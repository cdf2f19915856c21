"""Candidate substitutes from WordNet, by the rules of RCDA (Chen et al. 2021)."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence

import nltk
from nltk.corpus import stopwords, wordnet

from obverse.augment.paradigms import Lexicon
from obverse.errors import ObverseError

PACKAGES = {
    "wordnet": "corpora/wordnet.zip",
    "stopwords": "corpora/stopwords.zip",
    "averaged_perceptron_tagger_eng": "taggers/averaged_perceptron_tagger_eng",
}
CANDIDATES = 3
ATTEMPTS = 3


def missing_packages() -> list[str]:
    """The NLTK data that is on none of NLTK's paths, `NLTK_DATA` included."""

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
        if all(nltk.download(package, quiet=True) for package in missing_packages()):
            return
        time.sleep(attempt)
    raise ObverseError(
        f"Could not download NLTK's {', '.join(missing_packages())} through "
        f"{nltk.downloader.Downloader.DEFAULT_URL}. Check the connection, or run "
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
    """Antonyms for adjectives, adverbs and verbs, and synonyms for common nouns.

    Tags and frequencies come from these sentences, so pass the training split alone.
    """
    counts = Counter(word for sentence in sentences for word in sentence)
    tags = defaultdict(set)
    for sentence in nltk.pos_tag_sents([list(sentence) for sentence in sentences]):
        for word, tag in sentence:
            tags[word].add(tag)
    lexicon = {}
    for word in sorted(counts.keys() - set(stopwords.words("english"))):
        if any(tag.startswith(("JJ", "RB", "VB")) for tag in tags[word]):
            candidates = antonyms(word) or synonyms(word)
        else:
            candidates = synonyms(word) if tags[word] & {"NN", "NNS"} else set()
        if candidates:
            lexicon[word] = sorted(candidates, key=lambda one: (-counts[one], one))[:CANDIDATES]
    return lexicon
