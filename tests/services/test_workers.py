"""A team's nights, one after the other, on real servers. Each test builds on those before it."""

import json
import shutil
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import httpx
import polars as pl
import psutil
import pytest
import s3fs
from ruamel.yaml import YAML

from obverse.pipeline.settings import read_yaml
from obverse.pipeline.tracking.store import connect
from tests.pipeline.tiny import change, command, tiny_project
from tests.samples import PAIRS, REVIEWS, SMALL_ENCODER, TEST
from tests.services.cluster import Cluster, receiver, until

pytestmark = pytest.mark.services

MODEL = {
    "data": "reviews.csv",
    "pairs": "pairs.csv",
    "tests": ["test.csv"],
    "group": "topic",
    "text": None,
    "label": None,
    "encoder": SMALL_ENCODER,
    "method": "recommended",
    "class_weight": "balanced",
    "abstain_below": 0.0,
    "seed": 0,
}
# Enough epochs that a worker can be killed among them.
SLOW = {"seeds": 2, "generator": {"epochs": 400}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    made = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        made.start_servers()
        yield made
    finally:
        made.stop()


@pytest.fixture(scope="module")
def bucket(cluster):
    key, secret = cluster.clients["AWS_ACCESS_KEY_ID"], cluster.secrets["s3"]
    return s3fs.S3FileSystem(
        key=key, secret=secret, endpoint_url=cluster.url("s3"), use_listings_cache=False
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory, cluster):
    """DVC's configuration has the S3 server's address, and the workers have a wrong one."""
    folder = tiny_project(tmp_path_factory.mktemp("project"))
    with (folder / ".dvc" / "config").open("a") as config:
        config.write("['remote \"team\"']\nurl = s3://obverse/remote\n")
        config.write(
            f"endpointurl = {cluster.url('s3')}\nsecret_access_key = {cluster.secrets['s3']}\n"
        )
        config.write(f"access_key_id = {cluster.clients['AWS_ACCESS_KEY_ID']}\n")
    for file in (REVIEWS, PAIRS, TEST):
        shutil.copy(file, folder)
    change(folder, {"studies": {"files": {"model": MODEL}, "diffusion": {"sst2": SLOW}}})
    settings = read_yaml(folder / "params.yaml")
    settings["studies"]["offsets"] = {}
    YAML().dump(settings, folder / "params.yaml")
    shutil.rmtree(folder / "presets")
    (folder / "presets").mkdir()
    (folder / "presets" / "lax.yaml").write_text("studies: {diffusion: {sst2: {threshold: 0.5}}}")
    return folder


@pytest.fixture(scope="module")
def first_night(cluster, project, bucket):
    """A scheduled run with MLflow down, whose GPU worker is killed while it trains."""
    began, flags = datetime.now(UTC), ["--remote", "s3://obverse/remote", "--patience", "20"]
    command(project, "obverse", "deploy", *flags, **cluster.clients)
    # The first minute that a second deployment cannot miss, however slow this machine is.
    soon = datetime.now(UTC) + 2 * (datetime.now(UTC) - began) + timedelta(seconds=70)
    flags += ["--cron", f"{soon.minute} {soon.hour} * * *"]
    command(project, "obverse", "deploy", *flags, **cluster.clients)
    for pool in ("cpu", "gpu"):
        cluster.start_worker(pool)
    [run] = until(lambda: [r for r in cluster.runs("obverse-workers") if r["start_time"]], "cron")

    def training():
        assert cluster.state(run["id"])["type"] == "RUNNING", cluster.logs()
        return bucket.glob("obverse/remote/obverse/checkpoints/**/generator-*.pt")

    until(training, "a checkpoint")
    cluster.kill("gpu")
    cluster.start_worker("gpu")
    command(project, "dvc", "repro")  # on one machine, for comparison
    assert cluster.outcome(run["id"])["type"] == "COMPLETED", cluster.logs()
    return run, flags


@pytest.fixture(scope="module")
def mlflow(cluster, first_night, tmp_path_factory):
    cluster.start_mlflow()
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(lambda name: name.startswith("MLFLOW"), cluster.clients):
            patch.setenv(name, cluster.clients[name])
        late = cluster.runs
        until(lambda: {r["state_type"] for r in late("obverse-record")} == {"COMPLETED"}, "records")
        with connect(tmp_path_factory.mktemp("client")) as tracker:
            yield tracker


def logged(tracker):
    return tracker.mlflow.search_runs([tracker.experiment])


def seeds(tracker):
    """How often each seed's run is there."""
    runs = (run.data.params for run in logged(tracker) if "study" in run.data.params)
    return Counter(json.dumps(parameters, sort_keys=True) for parameters in runs)


def champion(tracker):
    return int(tracker.mlflow.get_registered_model("model").aliases["champion"])


def test_a_scheduled_run_fires_and_both_workers_take_stages(cluster, first_night):
    assert first_night[0]["auto_scheduled"]
    pools = {run["name"]: run["work_pool_name"] for run in cluster.runs("obverse-stage")}
    assert (pools["fetch@imdb"], pools["train@model"]) == ("cpu", "gpu")
    assert pools["diffusion@sst2 part 1"] == pools["classifier_dual@sst2 part 2"] == "gpu"


def test_deploying_again_adds_nothing(cluster, project, first_night):
    def deployments():
        found = cluster.ask("/deployments/filter")
        return {
            one["name"]: (one["id"], len(one["schedules"]), one["job_variables"]) for one in found
        }

    def schedule():
        [one] = cluster.api.get("/deployments/name/obverse-workers/nightly").json()["schedules"]
        return one["schedule"]["cron"]

    before, (*flags, _, cron) = deployments(), first_night[1]
    command(project, "obverse", "deploy", *flags, **cluster.clients)
    assert (deployments(), schedule()) == (before, cron)
    assert {name: one[1] for name, one in before.items() if name != "nightly"} == dict.fromkeys(
        ("lax", "cpu", "gpu", "late"), 0
    )
    with pytest.raises(httpx.HTTPStatusError):
        cluster.submit(seeds="many")


def test_a_killed_worker_is_noticed_and_its_stage_resumes_to_the_same_result(
    cluster, project, bucket, first_night
):
    dead = [run for run in cluster.runs("obverse-stage") if run["state_type"] == "CRASHED"]
    assert [run["name"][:19] for run in dead] == ["diffusion@sst2 part"]
    assert "No heartbeat" in dead[0]["state"]["message"]
    assert "Training the generator: resuming after epoch" in cluster.logs()
    for study in ("sst2", "model"):
        theirs = bucket.cat(f"obverse/remote/obverse/runs/{first_night[0]['id']}/{study}.csv")
        assert theirs == (project / "results" / f"{study}.csv").read_bytes()
    digests = read_yaml(project / "dvc.lock")["stages"]["diffusion@sst2"]["outs"][0]["md5"]
    assert bucket.exists(f"obverse/remote/files/md5/{digests[:2]}/{digests[2:]}")
    assert not bucket.find("obverse/remote/obverse/checkpoints")


def test_records_arrive_once_mlflow_is_back_and_every_seed_is_there_once(
    cluster, project, first_night, mlflow
):
    assert cluster.tasks(first_night[0]["id"])["record"] == "Deferred"
    tables = pl.read_parquet(project / "data" / "[sj]*" / "*" / "runs.parquet")
    expected = tables.unique(["encoder", "method", "variant", "k", "seed"])
    assert list(seeds(mlflow).values()) == [1] * len(expected)
    assert champion(mlflow) == 1


def test_overlapping_runs_mend_a_damaged_remote_and_keep_the_better_champion(
    cluster, project, bucket, mlflow
):
    outs = read_yaml(project / "dvc.lock")["stages"]["evaluate_dual@sst2"]["outs"]
    digest = next(out["md5"] for out in outs if out["path"].endswith(".json"))
    stored = f"obverse/remote/files/md5/{digest[:2]}/{digest[2:]}"
    whole, before = bucket.cat(stored), seeds(mlflow)
    bucket.pipe(stored, whole[:-9])

    runs = [cluster.submit(edits=["studies.files.model.pairs=null"]) for _ in range(2)]
    assert [cluster.outcome(run)["type"] for run in runs] == ["COMPLETED"] * 2, cluster.logs()
    assert bucket.cat(stored) == whole
    assert cluster.tasks(runs[0])["diffusion@sst2"] == "Cached"
    assert list((seeds(mlflow) - before).values()) == [1]
    versions = mlflow.mlflow.search_model_versions("name = 'model'")
    assert (len(versions), champion(mlflow)) == (2, 1)
    assert "test.csv falls from" in cluster.logs()

    shown = cluster.ask("/artifacts/filter", flow_runs={"id": {"any_": runs[:1]}})
    assert sorted(one["type"] for one in shown) == ["markdown", "table", "table"]
    assert any(f"/#/experiments/{mlflow.experiment}" in one["data"] for one in shown)


def test_cancelling_leaves_no_process_lock_or_open_run(cluster, mlflow):
    def busy():
        found = []
        for pool in ("cpu", "gpu"):
            for child in cluster.processes[pool].children(recursive=True):
                with suppress(psutil.Error):
                    found += [child] if "tasks/diffusion.py" in " ".join(child.cmdline()) else []
        return found

    endless = "studies.diffusion.sst2.generator.epochs=1000000"
    run = cluster.submit(studies=["sst2"], edits=[endless])
    [training] = until(busy, "the training")
    cluster.ask(f"/flow_runs/{run}/set_state", state={"type": "CANCELLING"}, force=True)
    assert cluster.outcome(run)["type"] == "CANCELLED"

    def settled():
        states = {one["state_type"] for one in cluster.runs("obverse-stage")}
        children = [cluster.processes[pool].children() for pool in ("cpu", "gpu")]
        return states <= {"COMPLETED", "CRASHED", "CANCELLED"} and not any(children)

    until(settled, "the stages' end", 120)
    assert not training.is_running() or training.status() == psutil.STATUS_ZOMBIE
    assert cluster.api.get("/v2/concurrency_limits/obverse-record").json()["active_slots"] == 0
    assert not list((cluster.folder / "cpu").rglob("rwlock"))
    assert {one.info.status for one in logged(mlflow)} == {"FINISHED"}


def test_a_failed_run_names_its_cause_and_calls_the_webhook(cluster, project, first_night, mlflow):
    with receiver() as (url, received):
        flags = *first_night[1][:-2], "--notify", f"{url}/made-up-token"
        command(project, "obverse", "deploy", *flags, **cluster.clients)
        run = cluster.submit(studies=["model"], edits=["studies.files.model.label=colour"])
        state = cluster.outcome(run)
        [notice] = until(lambda: received, "the webhook", 120)
    assert (state["type"], notice["run"]) == ("FAILED", run)
    for said in (state["message"], notice["text"]):
        assert ("train@model" in said, "has no column 'colour'" in said) == (True, True)
    assert "made-up-token" not in json.dumps(cluster.ask("/automations/filter"))


def test_a_request_with_no_credentials_is_refused(cluster, mlflow):
    assert httpx.post(f"{cluster.url('prefect')}/api/flow_runs/filter").status_code == 401
    search = f"{cluster.url('mlflow')}/api/2.0/mlflow/experiments/search?max_results=1"
    assert httpx.get(search).status_code == 401
    assert httpx.get(f"{cluster.url('s3')}/obverse").status_code == 403


def test_no_secret_reaches_a_log_a_deployment_or_mlflow(cluster, mlflow):
    written = [
        cluster.logs(),
        *(log.read_text(errors="replace") for log in cluster.folder.glob("*.log")),
    ]
    written += [
        json.dumps(cluster.ask(f"/{kind}/filter"))
        for kind in ("deployments", "flow_runs", "artifacts")
    ]
    written += [repr((run.data.params, run.data.tags)) for run in logged(mlflow)]
    assert "Submitted train@model" in written[0]
    assert [name for name, secret in cluster.secrets.items() if secret in "".join(written)] == []
