"""What must be known about an embedding model before its vectors can be used."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from inference.embeddings import Encoder, Vector
from memory.fading.weights import Floats, Weights

# About nothing in common, so their likeness is what "unrelated" looks like to a model.
PROBES = (
    "The parcel was left beside the green gate on Tuesday.",
    "Could you turn the music down a little?",
    "Our team lost the final by two points.",
    "Rice takes about twenty minutes to cook.",
)


class Space:
    """`is_native` says that this is the model that the dense detector was trained on."""

    def __init__(self, encoder: Encoder, weights: Weights) -> None:
        self.encoder = encoder
        probes = [encoder.encode(text) for text in PROBES]
        self.size = len(probes[0])
        self.is_native = (
            self.size == len(weights.fingerprint) and float(probes[0] @ weights.fingerprint) > 0.95
        )
        self._unrelated = min(0.95, float(np.mean([a @ b for a, b in combinations(probes, 2)])))
        self.example = lru_cache(maxsize=1024)(encoder.encode)

    def likeness(self, vectors: Floats, other: Vector) -> Floats:
        """0 for unrelated sentences and 1 for the same, whichever the model."""
        # Not a matrix product: BLAS would wake a thread on every core for it.
        cosines: Floats = np.einsum("sd,d->s", vectors, other)
        return (cosines - self._unrelated) / (1 - self._unrelated)


@lru_cache(maxsize=4)
def space_of(encoder: Encoder, weights: Weights) -> Space:
    return Space(encoder, weights)
