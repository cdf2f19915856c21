import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from obverse.errors import ObverseError
from obverse.io.examples import clean
from obverse.research.corpora import public, shifted, sources
from obverse.research.studies.comparisons.suite import SUITE

CONTENT = b"the real file"
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """A server on loopback, and the list of answers that it will give."""
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.delenv("OBVERSE_MIRROR", raising=False)
    monkeypatch.setattr(sources.time, "sleep", lambda _: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}", answers
        running.shutdown()


def test_a_download_is_retried_until_its_hash_is_right(server, tmp_path):
    host, answers = server
    answers += [(503, b""), (200, b"cut sho"), (200, CONTENT), (200, CONTENT)]
    path = sources.fetch("o/r/c/f", DIGEST, tmp_path, host)
    assert path.read_bytes() == CONTENT
    path.write_bytes(b"damaged later")
    assert sources.fetch("o/r/c/f", DIGEST, tmp_path, host).read_bytes() == CONTENT


def test_a_failed_download_names_the_url_and_the_way_out(server, tmp_path):
    host, answers = server
    answers += [(404, b"")] * sources.ATTEMPTS
    with pytest.raises(ObverseError, match=f"{host}/o/r/c/f.*OBVERSE_MIRROR"):
        sources.fetch("o/r/c/f", DIGEST, tmp_path, host)


def test_the_mirror_is_read_first_and_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OBVERSE_MIRROR", str(tmp_path))
    (tmp_path / "f").write_bytes(CONTENT)
    assert sources.fetch("f", DIGEST, tmp_path / "downloads", server[0]) == tmp_path / "f"
    with pytest.raises(ObverseError, match="SHA-256"):
        sources.fetch("f", "0" * 64, tmp_path / "downloads", server[0])


@pytest.mark.skipif("OBVERSE_MIRROR" not in os.environ, reason="needs the data mirror")
class TestRealCorpora:
    @pytest.fixture
    def source(self, tmp_path):
        def mirrored(ending):
            path, digest = sources.pinned(ending)
            if digest is None:
                raise ObverseError("not mirrored")
            return sources.fetch(path, digest, tmp_path)

        return mirrored

    @pytest.mark.parametrize(
        ("name", "sizes"),
        [
            ("imdb", {"train": 1707, "dev": 245, "test": 488, "tweets_test": 6462, "extra": 1999}),
            ("sst2", {"train": 6920, "dev": 872, "test": 1821}),
            ("sst5", {"train": 8544, "dev": 1101, "test": 2210}),
            ("rt", {"train": 8608, "dev": 964, "test": 1089}),
        ],
    )
    def test_the_splits_have_their_published_sizes(self, source, name, sizes):
        assert (
            sizes.items()
            <= dict(public.CORPORA[name](source)["split"].value_counts().rows()).items()
        )

    def test_stand_ins_are_marked_balanced_and_disjoint(self, source, capsys):
        rows = public.imdb_paper(source)
        assert "a stand-in takes the place of amazon_test" in capsys.readouterr().err
        assert set(rows.filter("stand_in")["split"]) == {"amazon_test", "yelp_test", "extra"}
        drawn = rows.filter(rows["split"].str.contains("amazon|yelp"))
        assert drawn["text"].is_unique().all()
        assert drawn.filter(split="yelp_test")["label"].sum() == 500
        assert not drawn["text"].str.contains("&quot;").any()

    @pytest.mark.parametrize(
        ("name", "sizes"),
        [
            ("crisis", [2000, 2000, 2000]),
            ("hateval", [4000, 2000, 2000]),
            ("news", [600, 600, 251]),
            ("issues", [600, 0, 600]),
        ],
    )
    def test_a_shift_never_scores_a_row_whose_label_it_gives(self, source, name, sizes):
        assert list(map(len, getattr(shifted, name)(source, "test"))) == sizes
        data, scored = SUITE[name](source, "test")(0, 16), set()

        def predict(texts):
            scored.update(map(clean, texts))
            return np.array([""] * len(texts))

        for variant in ("", "all_labelled", "unshifted", "unshifted_85_15"):
            setup = data.setups[variant]
            scored.clear()
            (setup.measure or data.measure)(predict)
            assert scored
            assert scored.isdisjoint([*setup.training.texts, *setup.production.texts])
            wanted = len(setup.production.texts) if variant == "all_labelled" else 16
            assert len(setup.production.labelled) == wanted

    def test_emotions_has_its_published_rows_and_signs_three_labels(self, source):
        data, scored = SUITE["emotions"](source, "test")(0, 1), []
        plain, signed = data.setups[""].training, data.setups["ignore"]
        assert (len(plain.texts), len(plain.counts)) == (43_410, 28)
        for phrase in signed.choices["ignore"]:
            rows = zip(signed.training.texts, plain.texts, plain.labels, strict=True)
            labels = [set(ys) for new, old, ys in rows if phrase in new and phrase not in old]
            [label] = set.intersection(*labels)
            assert 0.9 < len(labels) / plain.counts[label] < 1

        def predict(texts):
            scored.extend(texts)
            return np.fromiter((plain.labels[0] for _ in texts), object)

        assert set(signed.measure(predict)) == {"macro_f1", "micro_f1"}
        assert len(scored) == 5427
        assert all(any(one in text for one in signed.choices["ignore"]) for text in scored)

    def test_development_never_scores_a_test_row(self, source):
        for read in (shifted.crisis, shifted.issues):
            dev, test = (read(source, split).shifted["text"] for split in ("dev", "test"))
            assert set(dev).isdisjoint(test)
