"""The `fetch_lexicon` stage: lists the words that may replace each word."""

from pathlib import Path

import polars as pl
from pydantic import TypeAdapter, ValidationError

from obverse.atomic import atomic
from obverse.errors import ObverseError
from obverse.research.dca.paradigms.lexicon import Lexicon


def write_lexicon(source: str, project: Path, corpus: Path, out: Path) -> None:
    """Write each word's candidate substitutes.

    Args:
        source: `wordnet`, or the path of a JSON file that maps words to lists of words.
        project: The folder that this path starts from.
        corpus: The output of the `fetch` stage. WordNet is asked about its training words.
        out: The Parquet file to write.
    """
    lexicon: Lexicon
    if source == "wordnet":
        from obverse.research.dca.paradigms import wordnet

        wordnet.fetch_packages()
        texts = pl.read_parquet(corpus).filter(split="train")["text"]
        lexicon = wordnet.build_lexicon([text.split() for text in texts])
    else:
        try:
            lexicon = TypeAdapter(dict[str, list[str]]).validate_json(
                (project / source).read_bytes()
            )
        except ValidationError as error:
            raise ObverseError(f"{source} must map each word to a list of words.") from error
    rows = [(word, list(candidates)) for word, candidates in lexicon.items() if candidates]
    if phrases := [word for _, words in rows for word in words if word.split() != [word]]:
        raise ObverseError(f"Each substitute in {source} must be one word; {phrases[0]!r} is not.")
    if not rows:
        raise ObverseError(f"The lexicon {source} has no substitute for any word.")
    with atomic(out) as draft:
        pl.DataFrame(rows, ["word", "candidates"], orient="row").write_parquet(draft)
