"""Each platform's messages to canonical events, and decisions to its native actions."""
