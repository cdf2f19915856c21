"""One prediction from a cold process, beside a script that loads the same encoder."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import data
from benchmarks.timing import Records, cold_cache, compared, interleave
from obverse import Classifier
from obverse.encoding.catalogue import locate

_SCRIPT = """
import sys
from safetensors.numpy import load_file
from sentence_transformers import SentenceTransformer
encoder, prompt, head, text = sys.argv[1:]
vector, head = SentenceTransformer(encoder).encode(prompt + text), load_file(head)
print((head["weights"] @ vector + head["intercepts"]).argmax())
"""


def run() -> Records:
    """Each round has a new text. The script loads the encoder from its folder.

    Training has packed the encoder's weights into the cache, as it has for any user who predicts.
    """
    texts = data.sst2("test").texts

    def output(*arguments: str | Path) -> str:
        return subprocess.run(
            [sys.executable, *arguments], check=True, capture_output=True, text=True
        ).stdout.splitlines()[-1]

    with TemporaryDirectory() as folder, cold_cache():
        model = Classifier().fit(*data.sst2("train").sample(200))
        spec, encoder = locate(model.model_.load_encoder().spec)
        model.save(folder)
        ours = ("-m", "obverse", "predict", folder, "--input")
        peer = ("-c", _SCRIPT, encoder, spec.prompt or "", Path(folder, "head.safetensors"))
        runs = interleave(
            {
                "ours": lambda turn: output(*ours, texts[turn]).split(",")[-3],
                "peer": lambda turn: output(*peer, texts[turn]),
            },
            rounds=5,
        )
    same = runs["ours"].results == runs["peer"].results
    return {"startup": compared(runs["ours"], runs["peer"], {"same_predictions": same}, same)}
