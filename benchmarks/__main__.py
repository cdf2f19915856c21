"""`python -m benchmarks [NAME ...]` writes build/benchmarks.json. Other entries there are kept."""

import argparse
import importlib
import json
import os
import sys
import time

from benchmarks.data import ROOT, WORK

_USUAL = (
    "solver",
    "embed",
    "study",
    "sampler",
    "flip",
    "startup",
    "train",
    "classifiers",
    "kernels",
)
_ON_REQUEST = (
    "alternatives",
    "audit",
    "audit_natural",
    "audit_scale",
    "cure",
    "cure_speed",
    "gate",
    "idle",
    "long_texts",
    "production",
    "production_scale",
    "review",
    "scale",
    "words",
    "gpu_embed",
    "gpu_solver",
    "gpu_training",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choices = f"By default {', '.join(_USUAL)}. Also {', '.join(_ON_REQUEST)}."
    parser.add_argument("names", nargs="*", metavar="NAME", default=_USUAL, help=choices)
    names = parser.parse_args().names
    if unknown := [name for name in names if name not in _USUAL + _ON_REQUEST]:
        parser.error(f"there is no benchmark {unknown[0]!r}. {choices}")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if any(name.startswith("gpu") for name in names):
        os.environ.setdefault("OBVERSE_FAST_CUDA", "1")
    else:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    WORK.mkdir(parents=True, exist_ok=True)
    out = ROOT / "build" / "benchmarks.json"
    records = json.loads(out.read_bytes()) if out.exists() else {}
    for name in names:
        start = time.monotonic()
        found = importlib.import_module(f"benchmarks.{name}").run()
        records |= found
        out.write_text(json.dumps(records, indent=1) + "\n")
        for key, record in found.items():
            if "ratio" in record:
                low, high = record["ratio_range"]
                verdict = (
                    "at equal quality" if record["equal_quality"] else "BUT NOT at equal quality"
                )
                print(f"{key}: {record['ratio']:.2f} times ({low:.2f} to {high:.2f}), {verdict}")
            print(json.dumps(record.get("quality", record), indent=1), flush=True)
        print(f"{name} took {time.monotonic() - start:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
