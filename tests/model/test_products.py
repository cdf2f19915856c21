import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.model import products
from obverse.model.products import Centred


def both_products(vectors, coefficients, by_row, threads):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(products, "threads_of_fit", lambda: threads)
        centred = Centred(vectors, vectors.mean(axis=0), len(coefficients))
    return centred.logits(coefficients), centred.sums(by_row)


@given(
    st.sampled_from([1, 17, 1024, 1025, 2500]),
    st.sampled_from([1, 16, 50]),
    st.sampled_from([2, 16, 77]),
)
def test_the_products_are_those_of_the_centred_rows_with_any_number_of_threads(rows, size, classes):
    rng = np.random.default_rng(rows)
    shapes = (rows, size), (classes, size + 1), (classes, rows)
    vectors, coefficients, by_row = arrays = [
        1 + rng.standard_normal(s, np.float32) for s in shapes
    ]
    built = np.column_stack([vectors - vectors.mean(axis=0), np.ones(rows)])
    logits, sums = both_products(*arrays, threads=1)
    np.testing.assert_allclose(logits, coefficients @ built.T, atol=1e-4)
    np.testing.assert_allclose(sums, by_row @ built, atol=2e-3)
    np.testing.assert_equal(both_products(*arrays, threads=3), (logits, sums))
