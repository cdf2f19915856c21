"""The jobs that `obverse-core` cannot do, because their packages are not installed."""

from importlib.util import find_spec

from obverse.errors import ObverseError

TORCH = ("torch", "transformers", "sentence_transformers")
PIPELINE = ("dvc", "mlflow", "prefect", "nltk", "polars", "pooch", *TORCH)
# Each of these is all that its job needs. For any other, the full install has the right versions.
_ENOUGH_ALONE = {"distributed", "openai", "pandas", "peft", "polars", "pyarrow"}


def has_torch() -> bool:
    """Whether torch is installed, with the libraries that load its models. None is imported."""
    return all(map(find_spec, TORCH))


def require(job: str, *modules: str) -> None:
    """Refuse a job whose packages are not installed, and say how to install them.

    Args:
        job: What the user asked for, as the start of a sentence.
        modules: The top-level modules that it needs. None is imported.
    """
    if not (missing := [name.replace("_", "-") for name in modules if not find_spec(name)]):
        return
    way_out = (
        f"Run `pip install {' '.join(missing)}`."
        if _ENOUGH_ALONE.issuperset(missing)
        else "Install all of Obverse in place of obverse-core: run `pip uninstall obverse-core`, "
        "and then `pip install .` in a clone of Obverse's repository."
    )
    raise ObverseError(f"{job} needs what is not installed here: {', '.join(missing)}. {way_out}")
