"""Faults of one machine, and encoding on a Dask cluster."""

import subprocess
import sys

import numpy as np
import pytest

from obverse.encoding.encoder import Encoder
from obverse.errors import ObverseError
from tests.encoding.test_encoder import computed, test_a_damaged_cache_entry_is_made_again
from tests.research.corpora.test_sources import (
    server,
    test_a_download_is_retried_until_its_hash_is_right,
)
from tests.samples import PAIRS, REVIEWS, SMALL_ENCODER, sentences
from tests.test_torch_training import test_a_damaged_checkpoint_is_trained_again

pytestmark = pytest.mark.services

# These need no server, and `make test` runs them too. They complete this report on faults.
__all__ = [
    "computed",
    "server",
    "test_a_damaged_cache_entry_is_made_again",
    "test_a_damaged_checkpoint_is_trained_again",
    "test_a_download_is_retried_until_its_hash_is_right",
]

ON_A_FULL_DISK = """
mount -t tmpfs -o size=256k tmpfs disk && cp -r model disk/ || exit 9
cat /dev/zero > disk/filler 2> /dev/null
"$@"; status=$?
diff -r model disk/model > /dev/null && [ "$(ls -A disk | wc -l)" = 2 ] || exit 8
exit $status
"""


def test_a_full_disk_gives_a_clear_error_and_leaves_the_last_good_model(cli, tmp_path):
    flags = ["--encoder", SMALL_ENCODER, "--out"]
    assert cli("train", REVIEWS, *flags, tmp_path / "model").code == 0
    (tmp_path / "disk").mkdir()
    train = [
        sys.executable,
        "-m",
        "obverse",
        "train",
        REVIEWS,
        "--pairs",
        PAIRS,
        *flags,
        "disk/model",
    ]
    apart = ["unshare", "--map-root-user", "--mount", "sh", "-c", ON_A_FULL_DISK, "sh"]
    done = subprocess.run([*apart, *train], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert "Cannot write disk/model: No space left on device" in done.stderr
    assert "Traceback" not in done.stderr


def test_two_dask_workers_share_the_encoding_and_give_the_same_vectors(tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    texts = [f"{row} {' '.join(words * 8)}" for row, (words, _) in enumerate(sentences(240, 0))]
    alone = Encoder(SMALL_ENCODER, "cpu").encode(texts)
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path))
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        monkeypatch.setenv("OBVERSE_DASK", cluster.scheduler_address)
        np.testing.assert_allclose(Encoder(SMALL_ENCODER, "cpu").encode(texts), alone, atol=1e-5)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2
    assert min(done.values()) > 0
    monkeypatch.setenv("OBVERSE_DASK", "nonsense://127.0.0.1")
    with pytest.raises(ObverseError, match="OBVERSE_DASK"):
        Encoder(SMALL_ENCODER, "cpu").encode([f"new {text}" for text in texts])
