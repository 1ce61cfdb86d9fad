"""Personal details other than cards, masked where an agent chooses. See docs/redaction.md."""
