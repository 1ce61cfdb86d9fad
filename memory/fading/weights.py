"""The learned numbers, as training/memory/train.py writes them."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PATH = Path(__file__).with_name("weights.npz")

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Weights:
    """The detector's arrays have a column for each of `detector.HEADS`, and a logit above 0 is a yes.

    With the model that it was trained on, a logit is `blend[0] * lexical logit + vector @ dense + blend[1]`.
    `fingerprint` is that model's vector for `space.PROBES[0]`. The rankers weigh `ranking.SIGNALS`.
    """

    lexical: Floats
    lexical_bias: Floats
    dense: Floats
    blend: Floats
    fingerprint: Floats
    rank_by_words: Floats
    rank_by_meaning: Floats

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{f.name: getattr(self, f.name).astype(np.float16) for f in fields(self)})


@cache
def shipped() -> Weights:
    with np.load(PATH) as arrays:
        return Weights(**{name: arrays[name].astype(np.float32) for name in arrays.files})
