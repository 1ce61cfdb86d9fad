"""What a platform can do, and how well we know it. No claim here has met a vendor's live service."""

from typing import Literal

from msgspec import Struct

from reducer.config import Sight

Basis = Literal["sdk", "documented", "unverified", "ours"]


class Cell(Struct, frozen=True):
    """`how` says in a few words how the platform does it, and is None where it cannot.

    `basis` is `sdk` only if a test checks it against the vendor's SDK, and `ours` for our own format.
    """

    how: str | None
    basis: Basis


class Features(Struct, frozen=True, kw_only=True):
    way_in: Cell
    speech: Cell
    interruptions: Cell
    tool_results: Cell
    whisper: Cell
    confirmation: Cell
    preamble: Cell
    signature: Cell
    post_call_record: Cell


class Capabilities(Struct, frozen=True, kw_only=True):
    """All that the core may know about a platform. `vendor_hosts` are those that a payload may send us to.

    `chat_fields` are what it adds to a request for its custom LLM. `result_placeholders` begin the text that
    it puts in such a request for a tool that has not answered. `runs_conversation`: we do the talking.
    """

    title: str
    features: Features
    sight: Sight = Sight()
    vendor_hosts: tuple[str, ...] = ()
    webhook_reply_carries_frames: bool = False
    chat_fields: tuple[str, ...] = ()
    result_placeholders: tuple[str, ...] = ()
    runs_conversation: bool = False
