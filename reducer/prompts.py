"""What the proxy sent to the talking model on one turn. It holds no text of the call."""

from msgspec import Struct


class PromptRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    tokens_sent: int
