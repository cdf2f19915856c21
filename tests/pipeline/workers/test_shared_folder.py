"""Both ends of a stage, with a shared folder as the remote and no server."""

import json
from types import SimpleNamespace

import pytest
from prefect.states import Pending

from obverse.errors import ObverseError
from obverse.pipeline.workers.config import DeploymentConfig
from obverse.pipeline.workers.deployments import choose_remote, options_of, without_secrets
from obverse.pipeline.workers.exchange import Exchange, project_files
from obverse.pipeline.workers.heartbeat import _is_queued
from obverse.pipeline.workers.remote import Remote
from obverse.pipeline.workers.stages import Order, carry_out, pin_project, unpacked
from obverse.pipeline.workspace import resolve
from obverse.research.kinds import Settings
from tests.pipeline.tiny import corpus, tiny_project
from tests.samples import ROOT


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project, remote = tiny_project(tmp_path / "project"), str(tmp_path / "remote")
    files = project_files(project, Settings.load(project / "params.yaml"))
    archive = Remote(remote).pack(project, files)
    return DeploymentConfig(remote=remote, project=archive, home=project, gpu=False, patience=60)


def test_a_stage_is_made_once_and_again_for_new_input(config, tmp_path):
    def run(fingerprint=None):
        with unpacked(config, config.project) as folder:
            project = pin_project(config, folder, resolve(Settings, folder)[0])
            exchange, name = Exchange(folder, config, Settings), "fetch@imdb"
            exchange.fetch_run_cache()
            if not (cached := exchange.restore(name)):
                facts = {"key": exchange.describe(name)[0], "inputs": {}, "stage": name}
                fingerprint = fingerprint or exchange.fingerprint
                order = Order(parent="p", project=project, fingerprint=fingerprint, **facts)
                carry_out(config, Settings, order, print)
                exchange.collect(order.answer)
            return cached, (folder / "data" / "corpora" / "imdb.parquet").stat().st_size

    (first, size), again = run(), run()
    assert (first, again) == (False, (True, size))
    corpus().head(3).write_parquet(tmp_path / "fewer")
    config.store.put(tmp_path / "fewer", "inputs/corpus.parquet")
    with pytest.raises(ObverseError, match="another version of Obverse"):
        run("another")
    assert run() < (False, size)


def test_a_damaged_project_is_refused(config, tmp_path):
    (tmp_path / "remote" / "obverse" / "projects" / f"{config.project}.zip").write_text("x")
    with pytest.raises(ObverseError, match="Deploy it again"):
        config.store.unpack(config.project, tmp_path / "copy")


def test_a_mirror_copies_finished_checkpoints_only(config, tmp_path):
    (folder := tmp_path / "kept" / "key" / ".partial-a").mkdir(parents=True)
    with config.store.mirror(tmp_path / "kept", "checkpoints/x"):
        (folder / "half.pt").write_text("half")
        (folder.parent / "whole.pt").write_text("whole")
    assert config.store.names("checkpoints/x") == ["key/whole.pt"]


def test_the_remote_is_dvcs_own_unless_given_and_holds_no_password(config):
    assert choose_remote(config.home, None) == str(config.home / ".obverse" / "remote")
    with (config.home / ".dvc" / "config").open("a") as file:
        file.write("remote = team\n['remote \"team\"']\nurl = s3://bucket/dvc\n")
    assert choose_remote(config.home, None) == "s3://bucket/dvc"
    with pytest.raises(ObverseError, match="no credentials") as refusal:
        choose_remote(config.home, "s3://me:hunter2@bucket")
    assert "hunter2" not in json.dumps(refusal.value.args)


def test_work_is_split_by_encoder_and_for_neural_training_by_seed():
    paper = resolve(Settings, ROOT, "paper")[0].studies.by_name
    stages = {"embed": "imdb", "classifier": "imdb", "diffusion": "sst2", "classifier_dual": "sst2"}
    assert [paper[study].parts(stage) for stage, study in stages.items()] == [6, 1, 3, 9]


def test_the_remotes_settings_are_deployed_without_its_secrets(config, capsys):
    with (config.home / ".dvc" / "config.local").open("a") as file:
        file.write("['remote \"team\"']\nurl = s3://bucket/dvc\nprofile = lab\n")
        file.write("endpointurl = http://127.0.0.1:9\nsecret_access_key = hunter2\n")
    options = without_secrets(options_of(config.home, "s3://bucket/dvc"))
    assert options == {"profile": "lab", "endpointurl": "http://127.0.0.1:9"}
    assert "secret_access_key is not deployed" in capsys.readouterr().err


@pytest.mark.parametrize(("pool", "waits"), [("kubernetes", True), ("process", False)])
def test_a_stage_may_wait_for_a_clusters_gpu_without_limit(pool, waits):
    run = SimpleNamespace(state=Pending(), work_pool_name="gpu", labels={})
    client = SimpleNamespace(read_work_pool=lambda _: SimpleNamespace(type=pool))
    assert _is_queued(client, run) == waits
