import pytest

from tests.io.saving import save


@pytest.fixture
def file(tmp_path):
    def write(content, name="file"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        save(tmp_path / name, content)
        return tmp_path / name

    return write
