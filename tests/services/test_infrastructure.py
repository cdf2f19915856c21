"""The files in infra/, read by their own tools."""

import json
import os
import subprocess

import pytest
from ruamel.yaml import YAML

from tests.samples import ROOT

pytestmark = pytest.mark.services

SECRETS = """POSTGRES_PASSWORD PREFECT_API_AUTH_STRING MLFLOW_TRACKING_PASSWORD
    MLFLOW_FLASK_SERVER_SECRET_KEY AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY""".split()


def tool(*command, **variables):
    environment = {"PATH": os.environ["PATH"]} | variables
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def compose(secrets):
    flags = ["--env-file", os.devnull, "--file", "infra/compose.yaml", "--profile", "gpu"]
    return tool(
        "docker-compose", *flags, "config", "--format", "json", **dict.fromkeys(secrets, "x")
    )


def test_compose_pins_images_checks_health_and_stays_on_loopback():
    services = json.loads(compose(SECRETS).stdout)["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 3
    assert [name for name, service in services.items() if "healthcheck" not in service] == [
        "bucket"
    ]
    assert all(service["image"].partition(":")[2][:1].isdigit() for service in services.values())
    built = [service["image"] for service in services.values() if "build" in service]
    assert len(built) == len(set(built)) == 2
    assert services["gpu-worker"]["profiles"] == ["gpu"]


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(missing):
    done = compose(set(SECRETS) - {missing})
    assert (done.returncode != 0, missing in done.stderr) == (True, True)


def test_the_kubernetes_worker_builds_and_its_jobs_ask_for_a_gpu():
    built = list(YAML().load_all(tool("kubectl", "kustomize", "infra/kubernetes").stdout))
    namespace, *inside = built
    assert (namespace["kind"], namespace["metadata"]["name"]) == ("Namespace", "obverse")
    assert {one["kind"] for one in inside} == {
        "ServiceAccount",
        "Role",
        "RoleBinding",
        "Deployment",
    }
    assert {one["metadata"]["namespace"] for one in inside} == {"obverse"}
    [worker] = next(one for one in built if one["kind"] == "Deployment")["spec"]["template"][
        "spec"
    ]["containers"]
    assert sum("AUTH_STRING_SECRET" in variable["name"] for variable in worker["env"]) == 2
    template = json.loads((ROOT / "infra" / "kubernetes" / "gpu-job-template.json").read_bytes())
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.utilities.templating import find_placeholders

    WorkPoolCreate(name="gpu", type="kubernetes", base_job_template=template)
    used = {one.name for one in find_placeholders(template["job_configuration"])}
    assert used == set(template["variables"]["properties"])
    pod = template["job_configuration"]["job_manifest"]["spec"]["template"]["spec"]
    assert "nvidia.com/gpu" in pod["containers"][0]["resources"]["limits"]


def test_the_workflow_is_valid():
    done = tool("actionlint", ".github/workflows/ci.yml")
    assert (done.returncode, done.stdout) == (0, "")
