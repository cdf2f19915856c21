"""PostgreSQL, SeaweedFS, Prefect, MLflow and two workers, each a real process on loopback."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import httpx
import psutil

from tests.samples import ROOT, serving

HOST = "127.0.0.1"
SERVE = ["bash", str(ROOT / "infra" / "serve")]
# PostgreSQL refuses to run as root, so root appears to it as another user.
UNPRIVILEGED = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
WEED_PORTS = [
    f"{part}.port{g}" for part in ("master", "volume", "filer", "s3") for g in ("", ".grpc")
]


def until(found, what, seconds=900):
    """Wait for a true value. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return value


def free_ports(names):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in names]
        return {name: one.getsockname()[1] for name, one in zip(names, sockets, strict=True)}


@contextmanager
def receiver():
    """Yields the address of a webhook, and the list of the JSON that it has been sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with serving(Handler) as url:
        yield url, received


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        self.ports = free_ports(["postgres", "prefect", "mlflow", "unused", *WEED_PORTS])
        self.ports["s3"] = self.ports["s3.port"]
        self.secrets = {name: secrets.token_hex(12) for name in ("pg", "prefect", "mlflow", "s3")}
        self.clients = {
            "PREFECT_API_URL": f"{self.url('prefect')}/api",
            "PREFECT_API_AUTH_STRING": f"admin:{self.secrets['prefect']}",
            "MLFLOW_TRACKING_URI": self.url("mlflow"),
            "MLFLOW_TRACKING_USERNAME": "admin",
            "MLFLOW_TRACKING_PASSWORD": self.secrets["mlflow"],
            "AWS_ENDPOINT_URL": self.url("s3"),
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "obverse-tests",
            "AWS_SECRET_ACCESS_KEY": self.secrets["s3"],
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.servers = self.clients | {
            "PGHOST": HOST,
            "PGPORT": str(self.ports["postgres"]),
            "PGUSER": "obverse",
            "PGPASSWORD": self.secrets["pg"],
            "PREFECT_SERVER_API_AUTH_STRING": self.clients["PREFECT_API_AUTH_STRING"],
            "MLFLOW_AUTH_ADMIN_PASSWORD": self.secrets["mlflow"],
            "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(12),
        }
        self.api = httpx.Client(
            base_url=self.clients["PREFECT_API_URL"],
            auth=("admin", self.secrets["prefect"]),
            timeout=60,
        )

    def url(self, name):
        return f"http://{HOST}:{self.ports[name]}"

    def start(self, name, command, variables):
        """In a folder of its own, with its own caches and temporary files."""
        (home := self.folder / name).mkdir(exist_ok=True)
        own = {"PREFECT_HOME": home / "prefect", "OBVERSE_CACHE": home / "cache", "TMPDIR": home}
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = psutil.Popen(
                command, cwd=home, env=os.environ | variables | own, stdout=log, stderr=log
            )

    def run(self, *command):
        done = subprocess.run(
            command, env=os.environ | self.servers, capture_output=True, check=False
        )
        return done.returncode == 0

    def await_health(self, name, path):
        def healthy():
            assert self.processes[name].poll() is None, (self.folder / f"{name}.log").read_text()
            with suppress(httpx.TransportError):
                return httpx.get(self.url(name) + path).is_success

        until(healthy, name)

    def start_servers(self):
        """All but MLflow, which the tests start when they want it."""
        ports = [f"-{name}={self.ports[name]}" for name in WEED_PORTS]
        small = ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0"]
        weed = ["weed", "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", "-s3"]
        self.start("s3", [*weed, "-s3.port.iceberg=0", *ports, *small], self.servers)

        (password := self.folder / "password").write_text(self.secrets["pg"])
        data = f"--pgdata={self.folder / 'database'}"
        login = ["--username=obverse", f"--pwfile={password}", "--auth=scram-sha-256"]
        assert self.run(*UNPRIVILEGED, "initdb", data, *login, "--encoding=UTF8", "--no-sync")
        local = ["-h", HOST, "-k", "", "-F", "-D", str(self.folder / "database")]
        self.start("postgres", [*UNPRIVILEGED, "postgres", *local], self.servers)
        until(lambda: self.run("pg_isready"), "PostgreSQL", 60)
        assert self.run("psql", "postgres", "--file", str(ROOT / "infra" / "databases.sql"))

        self.start("prefect", [*SERVE, "prefect", HOST, str(self.ports["prefect"])], self.servers)
        self.await_health("s3", "/status")
        until(lambda: self.run(*SERVE, "bucket", HOST, str(self.ports["s3"])), "the bucket", 60)
        self.await_health("prefect", "/api/health")

    def start_mlflow(self):
        self.start("mlflow", [*SERVE, "mlflow", HOST, str(self.ports["mlflow"])], self.servers)
        self.await_health("mlflow", "/health")

    def start_worker(self, pool):
        # A worker must take S3's address from the deployment. Nothing listens on this port.
        wrong = {"AWS_ENDPOINT_URL": self.url("unused")}
        self.start(pool, [sys.executable, "-m", "obverse", "worker", pool], self.clients | wrong)

    def kill(self, name):
        """As when its machine loses power: nothing of it gets to clean up."""
        process = self.processes.pop(name)
        with suppress(psutil.NoSuchProcess):
            for one in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    one.kill()
        process.wait()

    def stop(self):
        for name in reversed(list(self.processes)):
            self.kill(name)

    def ask(self, path, **body):
        return self.api.post(path, json=body).raise_for_status().json()

    def runs(self, flow):
        return self.ask(
            "/flow_runs/filter", flows={"name": {"any_": [flow]}}, sort="START_TIME_ASC"
        )

    def submit(self, **parameters):
        deployment = self.api.get("/deployments/name/obverse-workers/nightly").json()["id"]
        return self.ask(f"/deployments/{deployment}/create_flow_run", parameters=parameters)["id"]

    def state(self, run):
        return self.api.get(f"/flow_runs/{run}").json()["state"]

    def outcome(self, run):
        ended = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
        return until(lambda: (state := self.state(run))["type"] in ended and state, "the run's end")

    def tasks(self, run):
        found = self.ask("/task_runs/filter", flow_runs={"id": {"any_": [run]}})
        return {task["name"]: task["state_name"] for task in found}

    def logs(self):
        lines = []
        while page := self.ask("/logs/filter", offset=len(lines)):
            lines += [line["message"] for line in page]
        return "\n".join(lines)
