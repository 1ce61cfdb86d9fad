"""Card numbers and security codes, masked before anything is stored. See docs/redaction.md."""

from reducer.redaction.conversation import card_talk, redact_event
from reducer.redaction.values import redact_text, redact_value

__all__ = ["card_talk", "redact_event", "redact_text", "redact_value"]
