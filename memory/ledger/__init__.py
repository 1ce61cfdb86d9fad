"""The ledger: proposed by a model, checked against the transcript, and rendered within a budget."""

from memory.ledger.coverage import distilled
from memory.ledger.rendering import Rendering, render

__all__ = ["Rendering", "distilled", "render"]
