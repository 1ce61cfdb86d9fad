"""From a chat request's messages to those that are sent."""

from memory.policy import PinnedKind, Policy
from memory.prompt.assembly import Prompt, assemble
from memory.prompt.history import History, Message

__all__ = ["History", "Message", "PinnedKind", "Policy", "Prompt", "assemble"]
