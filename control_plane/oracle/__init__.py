"""Running the oracle on workers, and the record of every whisper."""
