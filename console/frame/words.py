"""The API's names, in the words of someone who does not read JSON."""

from collections.abc import Callable

from adapters.registry import ADAPTERS

FINDINGS = {
    "unbacked_claim": "False claim",
    "unverified_booking": "Booking not verified",
    "unverified_send": "Message not verified",
    "unverifiable_claim": "Claim we cannot check",
    "dead_air": "Dead air",
    "premature_claim": "Claimed too early",
    "duplicate_write": "Done twice",
    "control_text_spoken": "Machine text spoken",
    "unfounded_no_record": "No record, unchecked",
    "invented_entry": "Invented detail",
}
# The judge's, best first.
LABELS = {"perfectly": "Perfectly", "great": "Great", "good": "Good", "ok": "OK", "poorly": "Poorly"}


def in_words(name: str) -> str:
    spaced = name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


def as_sentence(text: str) -> str:
    """The API's causes begin in lower case and have no full stop."""
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")


FILTERS: dict[str, Callable[..., str]] = {
    "words": in_words,
    "sentence": as_sentence,
    "finding": lambda kind: FINDINGS.get(kind) or in_words(kind),
    "label": lambda label: LABELS[label],
    "platform": lambda provider: ADAPTERS[provider].capabilities.title,
}
