"""Limits on input. The manual states them."""

MAX_WEBHOOK_BYTES = 8 * 2**20
MAX_RELAYED_BYTES = 64 * 2**20
MAX_API_BYTES = 2**20
MAX_IMPORT_BYTES = 256 * 2**20
MAX_UNPACKED_IMPORT_BYTES = 2**30
MAX_TURN_CHARACTERS = 100_000
MAX_EVENTS_PER_MESSAGE = 10_000
MAX_EVENTS_PER_CALL = 200_000
MAX_HEADER_BYTES = 64 * 2**10
HEADER_SECONDS = 10
BODY_SECONDS = 30


class TooLarge(ValueError):
    """The text names the limit and is shown to the sender."""
