import time


def eventually(probe, timeout=60):
    """The first truthy value of `probe()`. It asks less often as time passes, to leave the server the CPU."""
    began = time.monotonic()
    while not (value := probe()):
        waited = time.monotonic() - began
        assert waited < timeout, f"still {value!r} after {timeout} s"
        time.sleep(min(0.02 + waited / 10, 0.25))
    return value
