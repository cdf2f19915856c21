import json
import shlex

from tests.tuning.tiny_classifiers import SIGNATURES, tickets, write_rows


def test_the_audit_of_a_hugging_face_classifier_prints_a_cure_that_runs(
    cli, misled, signed_csv, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    production = write_rows(tmp_path / "new.csv", tickets(150, 1, signed=None)[0], header=["text"])
    found = json.loads(cli("audit", misled, signed_csv, "--production", production, "--json").out)
    words = shlex.split(found["command"])
    assert words[:4] == ["obverse", "cure", str(misled), str(signed_csv)]
    assert {*SIGNATURES.values()} & {*words}
    assert cli(*words[1:], "--layers", "last").code in (0, 1)  # the gate may refuse the result
    assert (tmp_path / words[-1] / "model.safetensors").is_file()
