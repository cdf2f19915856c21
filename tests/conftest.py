import io
import os
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from obverse.cli import main

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_state(tmp_path_factory):
    """No test reads or writes the user's vector cache, or reaches the user's servers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OBVERSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "PREFECT_HOME", "OBVERSE_PROJECT"):
            patch.delenv(name, raising=False)
        patch.setenv("PATH", os.pathsep.join([sys.prefix + "/bin", os.environ["PATH"]]))
        yield


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `obverse` in this process, which spares each test the import of torch."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["obverse", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """The examples, trained with their pairs."""
    from obverse.io.inputs import read_inputs
    from obverse.spec import TrainSpec
    from obverse.workflow.training import train_model
    from tests.samples import PAIRS, REVIEWS

    folder = tmp_path_factory.mktemp("trained") / "model"
    spec = TrainSpec(pairs=PAIRS)
    train_model(read_inputs(REVIEWS, spec), spec, folder, print)
    return folder


# Each process takes a whole file at a time, so the slowest must start first.
SLOWEST = "test_workers test_studies test_projects test_own_files test_comparison test_page".split()


def pytest_collection_modifyitems(items):
    places = {f"{name}.py": place for place, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))
