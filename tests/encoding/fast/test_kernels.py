import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from obverse.encoding.fast.attention import attention
from obverse.encoding.fast.linear import KernelLinear
from obverse.encoding.fast.packing import pack
from obverse.research.solver.loss import FusedLogisticLoss, LogisticLoss
from obverse.spec import DEFAULT_ENCODER
from tests.samples import SMALL_ENCODER

pytestmark = pytest.mark.skipif(not kernels.available(), reason="needs AVX2 and the kernels")


@pytest.fixture(scope="module", autouse=True, params=sorted({"avx2", kernels.instructions()}))
def each_width_of_vector(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "instructions", lambda: request.param)
        yield


def random(seed, *shapes):
    generator = torch.Generator().manual_seed(seed)
    return (torch.randn(shape, generator=generator) for shape in shapes)


@pytest.mark.parametrize(
    ("kind", "error"), [("float32", 1e-6), ("fine_int16", 4e-5), ("int16", 1e-4), ("int8", 2e-2)]
)
@given(
    rows=st.integers(0, 400),
    depth=st.sampled_from([48, 128, 384, 2176]),
    width=st.sampled_from([16, 80]),
    gelu=st.booleans(),
)
def test_each_is_a_linear_layer_with_its_gelu_or_residual(kind, error, rows, depth, width, gelu):
    x, weight, bias, residual = random(rows, (rows, depth), (width, depth), width, (rows, width))
    x[::3, 5], x[1::7], weight[3], weight[4, 9] = 50, 0, 0, -3
    weight /= depth**0.5
    exact = x.double() @ weight.double().T + bias
    exact = functional.gelu(exact) if gelu else exact + residual
    found = KernelLinear(weight, bias, kind)(x, gelu, None if gelu else residual)
    assert (
        (found - exact).abs() <= error * x.norm(dim=1)[:, None] * weight.norm(dim=1) + 2e-6
    ).all()


@given(st.integers(0, 1000), st.sampled_from([1, 2, 3, 8, 128]), st.booleans())
def test_int8_neither_overflows_nor_saturates_on_parallel_rows(seed, filled, even):
    [rows] = random(seed, (16, 128))
    rows = rows.sign() if even else rows
    rows[:, filled:] = 0
    for sign in (1, -1):
        found = KernelLinear(rows, torch.zeros(16), "int8")(sign * rows).diagonal()
        torch.testing.assert_close(found, sign * rows.square().sum(dim=1), rtol=0.06, atol=0)


def test_int16_does_not_overflow_on_parallel_rows():
    ones = torch.ones(16, 4096)
    assert KernelLinear(ones, torch.zeros(16), "int16")(-ones).sub(-4096).abs().max() < 10


@pytest.mark.parametrize("filled", [1, 2, 4, 16, 128])
def test_fine_int16_does_not_overflow_on_parallel_rows(filled):
    rows = torch.ones(16, 128)
    rows[:, filled:] = 0
    for sign in (1, -1):
        found = KernelLinear(rows, torch.zeros(16), "fine_int16")(sign * rows)
        torch.testing.assert_close(
            found, torch.full((16, 16), sign * filled * 1.0), rtol=2e-4, atol=0
        )


def test_fine_int16_errs_far_less_than_int16():
    x, weight = random(0, (50, 768), (32, 768))
    fine, plain = (
        (KernelLinear(weight, torch.zeros(32), kind)(x) - x.double() @ weight.double().T).std()
        for kind in ("fine_int16", "int16")
    )
    assert fine < plain / 8


def test_a_layer_too_shallow_for_int8_takes_int16():
    assert pack(torch.ones(16, 48).numpy(), torch.ones(16).numpy(), "int8").bits == 16


@given(
    st.lists(st.integers(1, 70), min_size=1, max_size=5),
    st.sampled_from([16, 48, 64]),
    st.sampled_from([1, 30]),
)
def test_attention_stays_within_each_text(lengths, size, sharpness):
    [projected] = random(sum(lengths), (sum(lengths), 3 * 2 * size))
    projected[:, : 2 * size] *= sharpness
    lengths, states = torch.tensor(lengths), projected[:, : 2 * size]
    found = attention(lengths, 2, states)(projected)
    exact = attention(lengths, 2, states.double())(projected.double())
    torch.testing.assert_close(found.double(), exact, atol=2e-4, rtol=0)


@given(st.integers(1, 3), st.integers(1, 5), st.integers(1, 70), st.sampled_from([0.01, 1, 100]))
def test_the_solvers_passes_are_those_of_torch(sets, fits, slots, size):
    shape = sets, fits, slots
    signs, weights, logits, moves = random(slots, (sets, 1, slots), shape, shape, shape)
    [lengths], found = random(fits, (sets, fits, 1)), []
    for kind in (FusedLogisticLoss, LogisticLoss):
        rows = kind((signs > 0).float(), weights.abs(), size * logits)
        found.append((rows.move(lengths, moves), *rows.along(moves), rows.logits, rows.residuals))
    torch.testing.assert_close(*found, atol=2e-5, rtol=1e-5)


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_a_vector_does_not_depend_on_its_batch(precision):
    texts, encoder = (
        ["A fine day.", "no", "long words " * 20],
        Encoder(SMALL_ENCODER, "cpu", precision),
    )
    together, *alone = encoder.run([texts, *([text] for text in texts)])
    assert together.tolist() == [vectors[0].tolist() for vectors in alone]


def test_without_the_kernels_the_vectors_are_the_same(monkeypatch):
    texts = ["A fine day.", "A poor day.", "no"]
    [fused] = Encoder(SMALL_ENCODER, "cpu", "float32").run([texts])
    monkeypatch.setattr(kernels, "_library", lambda: None)
    [plain] = Encoder(SMALL_ENCODER, "cpu", "float32").run([texts])
    assert abs(fused - plain).max() < 1e-5


def test_auto_takes_int8_only_where_it_may_and_is_known_to_hold(monkeypatch):
    def chosen(model, allow_int8):
        return Encoder(model, "cpu", allow_int8=allow_int8).precision

    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    assert chosen(DEFAULT_ENCODER, True) == "int8"
    assert chosen(DEFAULT_ENCODER, False) == chosen(SMALL_ENCODER, True) == "int16"
