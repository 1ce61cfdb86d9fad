"""A slower mind beside the call: a belief, a directive, and the gate that it must pass."""
