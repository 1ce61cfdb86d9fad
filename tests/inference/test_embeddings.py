import os
import shutil

import numpy as np
import pytest

from inference.embeddings import DEFAULT_MODEL, EncoderUnavailable, load_encoder


def test_a_model_that_cannot_be_had_names_the_cause(tmp_path):
    for model, cause in [
        ("none", "set to none"),
        (tmp_path / "gone", "no such folder"),
        (tmp_path, "model.onnx"),
    ]:
        with pytest.raises(EncoderUnavailable, match=cause):
            load_encoder(str(model))


@pytest.mark.slow
def test_a_damaged_model_is_refused(tmp_path):
    (tmp_path / "model.onnx").write_text("not a model")
    (tmp_path / "tokenizer.json").write_text("{}")

    with pytest.raises(EncoderUnavailable, match="cannot be loaded"):
        load_encoder(str(tmp_path))


@pytest.mark.slow
def test_the_hub_and_a_folder_give_the_same_vectors(tmp_path):
    from huggingface_hub import hf_hub_download

    encoder = load_encoder()
    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(DEFAULT_MODEL, name), tmp_path)
    dog, puppy, tax = map(encoder.encode, ["I have a dog.", "We got a puppy.", "Taxes are due. \ud800" * 200])

    assert dog @ puppy > 0.4 > dog @ tax
    assert np.array_equal(dog, load_encoder(str(tmp_path)).encode("I have a dog."))
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
