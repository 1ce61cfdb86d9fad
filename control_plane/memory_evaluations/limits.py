"""Limits on a stored run. The manual states them."""

MAX_RUN_BYTES = 16 * 2**20
LONGEST_NAME = 200
MOST_VERDICTS = 100
