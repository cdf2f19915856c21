"""What the reader is asked about a task's texts."""

from obverse.encoding.catalogue import describe_reader, locate
from obverse.errors import ObverseError
from obverse.fields import split_fields
from obverse.language.label_names import name_in_words
from obverse.model.options import FeatureKind
from obverse.model.trained import Reader
from obverse.task import Task

MOST_HYPOTHESES = 16


def reader_for(task: Task, features: FeatureKind, name: str) -> Reader | None:
    """How a model is to use the reader, whose model is downloaded here. None if it does not.

    Args:
        task: Gives the labels, their descriptions and the text columns.
        features: The choice of features.
        name: The NLI model's name on Hugging Face, or its folder.
    """
    if features == "encoder":
        return None
    hypotheses = hypotheses_of(task)
    return Reader(locate(describe_reader(name))[0], hypotheses, features == "reader")


def hypotheses_of(task: Task) -> tuple[str, ...]:
    """The `task`'s descriptions, or failing any, a statement for each label that has a name.

    Two fields are read against each other, and so need none.
    """
    found = list(task.descriptions.values())
    if not found and len(split_fields(task.text_column)) == 1:
        names = filter(None, map(name_in_words, task.labels))
        found = [f"This text is about {name}." for name in names]
        if not found:
            raise ObverseError(
                f"The reader needs to know what a label means, and {task.labels[:5]} do not say. "
                "Add a statement that is true of one label's texts, as in "
                f"--describe '{task.labels[-1]}=The food was good.'"
            )
    if len(set(found)) > MOST_HYPOTHESES:
        raise ObverseError(
            f"The reader would read each text {len(set(found))} times, once for each description "
            f"or label, and the limit is {MOST_HYPOTHESES}. Give --describe for just the labels "
            "that the encoder confuses, with --features both."
        )
    return tuple(dict.fromkeys(found))
