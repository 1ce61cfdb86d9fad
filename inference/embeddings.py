"""Sentence embeddings on the CPU, from a model on huggingface.co or in a folder."""

import os
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

_MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 96

Vector = NDArray[np.float32]


class Encoder(Protocol):
    def encode(self, text: str) -> Vector:
        """A vector of length one that depends on nothing but the text."""

    def __hash__(self) -> int: ...


class EncoderUnavailable(Exception):
    pass


class OnnxEncoder:
    """Mean pooling over a transformer's last layer, as sentence-transformers models expect."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        # Read when onnxruntime is imported. Without it, the library reports usage to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def encode(self, text: str) -> Vector:
        # One text at a time: a quantised model scales by the whole batch, so a batch changes a vector.
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        pooled = output.mean(axis=0) if output.ndim == 2 else output
        vector: Vector = (pooled / max(float(np.linalg.norm(pooled)), 1e-9)).astype(np.float32)
        return vector


def load_encoder(model: str | None = None) -> Encoder:
    """`model` is a folder or a name on huggingface.co. This may download, so keep it off a request's path."""
    model = model or DEFAULT_MODEL
    if model.lower() == NO_MODEL:
        raise EncoderUnavailable("the embedding model is set to none")
    try:
        encoder = OnnxEncoder(_find(model, _MODEL_FILES), _find(model, ("tokenizer.json",)))
        encoder.encode("Hello.")
    # onnxruntime, tokenizers and the hub share no narrower base.
    except Exception as error:
        raise EncoderUnavailable(f"the embedding model {model} cannot be loaded: {error}") from error
    return encoder


def _find(model: str, names: tuple[str, ...]) -> Path:
    folder = Path(model).expanduser()
    found: Any
    if folder.is_dir():
        found = next((folder / name for name in names if (folder / name).is_file()), None)
    elif folder.is_absolute() or model.startswith("."):
        raise FileNotFoundError("there is no such folder")
    else:
        found = _from_hub(model, names)
    if found is None:
        raise FileNotFoundError(f"it has no {' or '.join(names)}")
    return Path(found)


def _from_hub(model: str, names: tuple[str, ...]) -> str | None:
    """A copy on disk is used without asking the hub, so a model stays the same and needs no network."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for name in names:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return cached
    for name in names:
        try:
            return hf_hub_download(model, name)
        except RemoteEntryNotFoundError:
            continue
    return None
