import pytest

from tests.tuning.tiny_classifiers import save_classifier, tickets, write_rows


@pytest.fixture(scope="session")
def misled(tmp_path_factory):
    """A BERT that leans on the signatures."""
    return save_classifier(tmp_path_factory.mktemp("misled"), rows=tickets(90))


@pytest.fixture(scope="session")
def signed_csv(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("rows") / "signed.csv", *tickets(120))
