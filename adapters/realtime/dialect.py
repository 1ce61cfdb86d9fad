"""Where the same frame means different things on different platforms."""

from msgspec import Struct


class Dialect(Struct, frozen=True, kw_only=True):
    # A reply that the caller cut off is reported as completed, with its speech left out.
    cut_replies_complete: bool = False
    # `conversation.item.created` is an old turn, sent again when a conversation is resumed.
    created_is_replay: bool = False
    # A caller's `delta` may be the whole text so far.
    caller_deltas_may_repeat: bool = False
