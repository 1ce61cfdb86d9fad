"""Ranking a call's sentences, and choosing those that go into a prompt. No language model is called."""

from memory.fading.corrections import Corrections
from memory.fading.excerpts import Excerpts
from memory.fading.index import Index, Speaker, Turn
from memory.fading.ranking import rank

__all__ = ["Corrections", "Excerpts", "Index", "Speaker", "Turn", "rank"]
