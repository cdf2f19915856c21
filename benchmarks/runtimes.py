"""sentence-transformers on each of its back ends, at its best. Runs in the peers' environment."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Each is a back end, and the file that it loads.
RUNTIMES = {
    "torch": ("torch", None),
    "onnx": ("onnx", "onnx/model_O3.onnx"),
    "onnx int8": ("onnx", "onnx/model_int8.onnx"),
    "openvino": ("openvino", "openvino/openvino_model.xml"),
    "openvino int8": ("openvino", "openvino/int8/openvino_model.xml"),
}

_models: dict[str, Any] = {}


def export(model: str, folder: str, calibration: Sequence[str]) -> None:
    """Write every runtime's file: fused for ONNX, and quantised as each maker advises."""
    import nncf
    import openvino
    import sentence_transformers as st
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic

    files = {name: Path(folder, file or "") for name, (_, file) in RUNTIMES.items()}
    st.SentenceTransformer(model).save_pretrained(folder)
    st.export_optimized_onnx_model(st.SentenceTransformer(model, backend="onnx"), "O3", folder)
    # Without VNNI, sums of 8-bit products saturate unless the weights keep to 7 bits.
    quantize_dynamic(
        files["onnx"],
        files["onnx int8"],
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    converted = st.SentenceTransformer(model, backend="openvino")
    converted[0].auto_model.save_pretrained(folder)
    tokens = [dict(converted.tokenizer([text], return_tensors="np")) for text in calibration]
    smoothed = nncf.quantize(
        openvino.Core().read_model(files["openvino"]),
        nncf.Dataset(tokens),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(tokens),
    )
    openvino.save_model(smoothed, files["openvino int8"], compress_to_fp16=False)


def encode(folder: str, runtime: str, batch_size: int, texts: list[str]) -> NDArray[np.float32]:
    """Unit vectors. A runtime is loaded at its first call."""
    from sentence_transformers import SentenceTransformer

    if runtime not in _models:
        backend, file = RUNTIMES[runtime]
        options = {"file_name": file} if file else {}
        _models[runtime] = SentenceTransformer(
            folder, device="cpu", backend=backend, model_kwargs=options
        )
    return _models[runtime].encode(texts, batch_size=batch_size, normalize_embeddings=True)
