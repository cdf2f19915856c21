"""Only what a device has is used on it. No such hardware is needed: the operations are recorded."""

import sys
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from obverse import Classifier, ObverseError
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from obverse.hardware import choose_device
from obverse.offsets.shift import Shift
from obverse.pipeline.settings import read_yaml
from obverse.research.dca.bidirectional import read_both_ways
from obverse.research.dca.diffusion.generator import Generator
from obverse.research.dca.predictors.lstm import LstmNetwork, LstmPredictor
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.diffusion import GeneratorSettings, PredictorSettings
from obverse.research.solver.batched import solve
from obverse.research.solver.training_set import TrainingSet
from tests.pipeline.tiny import GENERATOR
from tests.samples import LEXICON, ROOT, SMALL_ENCODER, sentences

MISSING_ON_MPS = {"linalg_eigh", "linalg_svd", "linalg_qr", "segment_reduce"}


def is_mps(value):
    return isinstance(value, str | torch.device) and str(value).startswith("mps")


class PretendedMps(TorchFunctionMode):
    """Computes on the CPU, but marks the tensors that would be on MPS, and records their use."""

    def __init__(self):
        super().__init__()
        self.used, self.faults = set(), set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        given = tree_leaves((args, kwargs))
        name = getattr(getattr(function, "__self__", None), "__name__", function.__name__)
        name = name if function.__name__ in ("__get__", "__set__") else function.__name__
        marked = any(is_mps(one) or getattr(one, "on_mps", False) for one in given)
        if marked and name in ("device", "is_cpu"):
            return torch.device("mps") if name == "device" else False
        if function is torch.device or name == "_parse_to":
            return function(*args, **kwargs or {})
        args, kwargs = tree_map(lambda one: "cpu" if is_mps(one) else one, (args, kwargs or {}))
        result = function(*args, **kwargs)
        if name in ("cpu", "to"):
            result = result.clone()
            marked = marked and name == "to" and "cpu" not in map(str, filter(is_place, given))
        if marked:
            self.used.add(name)
            self.faults |= {name} & MISSING_ON_MPS
            outputs = args[:1] if function.__name__ == "__set__" else tree_leaves(result)
            for tensor in filter(torch.is_tensor, outputs):
                tensor.on_mps = True
                self.faults |= {f"{name} in float64"} if tensor.dtype == torch.float64 else set()
        return result


def is_place(value):
    return isinstance(value, str | torch.device)


def run_solver(device):
    rng, shift = (
        np.random.default_rng(0),
        Shift.by(np.ones(4)),
    )
    vectors, labels = rng.normal(size=(24, 4)), np.arange(24) % 2
    rows = np.tile(np.arange(24), 2)
    sets = [TrainingSet(rows, shifted=np.arange(48) >= 24, shifts=(shift, shift))]
    solve(vectors, labels, sets, [0.1, 1], device=device)


def run_networks(device):
    usual = read_yaml(ROOT / "params.yaml")["studies"]["diffusion"]["sst2"]
    texts, labels = map(list, zip(*sentences(8, 0), strict=True))
    vocabulary = Vocabulary(word for words in (*texts, LEXICON) for word in words)
    settings = GeneratorSettings(**usual["generator"] | GENERATOR | {"epochs": 1})
    Generator(vocabulary, LEXICON, 12, settings, 0, device).fit(texts)
    small = PredictorSettings(**usual["predictor"] | {"size": 8, "epochs": 1})
    rows = texts, np.array(labels)
    LstmPredictor(vocabulary, 2, small, 0, device).fit(rows, rows)


def test_the_record_would_show_a_fault():
    with PretendedMps() as record:
        torch.linalg.eigh(torch.eye(2, device="mps").double())
        torch.eye(2, device="mps").cpu().double().sqrt()
    assert record.faults == {"linalg_eigh", "linalg_eigh in float64", "double in float64"}


@pytest.mark.parametrize("path", [run_solver, run_networks])
def test_nothing_that_mps_lacks_is_used_on_it(path):
    with PretendedMps() as record:
        path("mps")
    assert (record.faults, len(record.used) > 20) == (set(), True)


def test_an_mps_that_cannot_allocate_is_not_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    with PretendedMps():
        assert choose_device() == "mps"
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError("MPS backend out of memory")))
    assert choose_device() == "cpu"
    with pytest.raises(ObverseError, match="not available"):
        choose_device("mps")


def test_no_lstm_runs_under_autocast_where_cudnn_would_use_float16():
    network, seen = LstmNetwork(5, 2, 4, False), []
    network.lstm.register_forward_pre_hook(
        lambda _, given: seen.append((torch.is_autocast_enabled("cpu"), given[0].dtype))
    )
    embedded, real = torch.ones(1, 3, 4).bfloat16(), torch.ones(1, 3).bool()
    with torch.autocast("cpu", torch.bfloat16):
        network.read(embedded, real)
        read_both_ways(network.lstm, network.lstm, embedded, real)
    assert seen == [(False, torch.float32)] * 3


def test_the_cpu_makes_no_cuda_call(monkeypatch):
    calls = []

    def recorded(name):
        def call(*_, **__):
            calls.append((name, sys._getframe(1).f_globals["__name__"]))
            return 1 if name == "device_count" else False

        return call

    for name in ("is_available", "device_count", "get_rng_state", "is_bf16_supported", "init"):
        monkeypatch.setattr(torch.cuda, name, recorded(name))
    run_solver("cpu")
    run_networks("cpu")
    Classifier(SMALL_ENCODER, device="cpu").fit(["Fine.", "Good.", "Bad.", "Poor."], [1, 1, 0, 0])
    assert [call for call in calls if call[1].startswith(("obverse", "torch.random"))] == []


def test_missing_kernels_are_mentioned_once_and_change_no_result(monkeypatch, tmp_path, capsys):
    expected = Encoder(SMALL_ENCODER, "cpu", "float32").encode(["A fine day."])
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path))
    monkeypatch.setattr(kernels, "_library", lambda: None)
    for _ in range(2):
        assert Encoder(SMALL_ENCODER, "cpu").encode(["A fine day."])[0] @ expected[0] > 0.999
    assert capsys.readouterr().err.count("C kernels are not in use") == 1
