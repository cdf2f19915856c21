"""The facts about this installation that `obverse doctor` prints. It downloads nothing."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distributions, version
from pathlib import Path

import httpx
from huggingface_hub import constants, try_to_load_from_cache

from obverse.encoding.cache import cache_folder
from obverse.encoding.catalogue import REVISIONS
from obverse.encoding.cores import core_count
from obverse.encoding.encoder import automatic_precision
from obverse.encoding.fast import kernels
from obverse.extras import has_torch
from obverse.hardware import choose_device
from obverse.network import redact
from obverse.spec import DEFAULT_ENCODER
from obverse.version import __version__

_DISTRIBUTIONS = ("obverse", "obverse-core")
_SECONDS_TO_ANSWER = 5
_SHOWN_VARIABLES = re.compile(
    r"OBVERSE_(?!DEPLOYMENT|LLM_KEY)|HF_H|NLTK_DATA|OMP_NUM|(https?|no|all)_proxy", re.I
)


def diagnose(project: Path) -> dict[str, dict[str, str]]:
    """The facts by section, for a command that is run in the folder `project`."""
    variables = {k: value for k, value in sorted(os.environ.items()) if _SHOWN_VARIABLES.match(k)}
    sections = {
        "versions": _versions(),
        "hardware": _hardware(),
        "caches": _caches(),
        "servers": {
            "MLflow": _server("MLFLOW_TRACKING_URI", project / ".obverse" / "mlflow.db"),
            "Prefect": _server("PREFECT_API_URL", project / ".obverse" / "prefect"),
        },
        "environment": variables,
    }
    return {name: {k: redact(v) for k, v in facts.items()} for name, facts in sections.items()}


def _versions() -> dict[str, str]:
    found = {"obverse": __version__, "python": platform.python_version()}
    found["system"] = platform.platform()
    ours = (one for name in _DISTRIBUTIONS for one in distributions(name=name))
    for line in (line for one in ours for line in one.requires or ()):
        name = re.split(r"[^\w.-]", line)[0]
        with suppress(PackageNotFoundError):
            found |= {} if "extra ==" in line else {name: version(name)}
    return found


def _hardware() -> dict[str, str]:
    device, has_kernels = choose_device(), kernels.available()
    processor, card = platform.processor() or "unknown", ""
    if has_torch():
        import torch

        processor = str(torch.cpu.get_capabilities().get("cpu_name"))
        card = f" ({torch.cuda.get_device_name()})" if device == "cuda" else ""
    return {
        "processor": f"{processor} ({platform.machine()})",
        "threads": str(core_count()),
        "device": device + card,
        "kernels": kernels.instructions() if has_kernels else "none",
        "precision": automatic_precision(device, device == "cpu" and has_kernels, True),
    }


def _caches() -> dict[str, str]:
    folder, revision = cache_folder(), REVISIONS[DEFAULT_ENCODER]
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    nearest = next(one for one in (folder, *folder.absolute().parents) if one.exists())
    weights = try_to_load_from_cache(DEFAULT_ENCODER, "model.safetensors", revision=revision)
    access = "" if os.access(nearest, os.W_OK) else ", read-only"
    return {
        "vectors": f"{folder} ({size / 1e6:,.0f} MB{access})",
        "models": constants.HF_HUB_CACHE,
        DEFAULT_ENCODER: "downloaded" if isinstance(weights, str) else "not downloaded yet",
    }


def _server(variable: str, local: Path) -> str:
    """Whether the server that `variable` names answers. None but that one is asked."""
    if not (url := os.environ.get(variable)):
        return f"{variable} is not set" + (f", so it uses {local}" if local.exists() else "")
    if not url.startswith("http"):
        return f"{url} is not a server, and was not checked"
    try:
        status = httpx.get(f"{url.rstrip('/')}/health", timeout=_SECONDS_TO_ANSWER).status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"{url} does not answer ({error})"
    return f"{url} answers" + ("" if status == httpx.codes.OK else f" with the status {status}")
