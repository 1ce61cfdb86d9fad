"""How long `sidecar --help` takes, beside an interpreter that does nothing.

uv run python benchmarks/start_up.py
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 20
TARGET_MS = 500
COMMANDS = {
    "Baseline: a bare interpreter": [sys.executable, "-c", ""],
    "sidecar --help": [str(Path(sys.executable).with_name("sidecar")), "--help"],
}


def milliseconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - began) * 1000


def main() -> None:
    # The commands take turns, so that a busy moment costs both. The first round may compile, and is dropped.
    rounds = [[milliseconds(command) for command in COMMANDS.values()] for _ in range(RUNS + 1)][1:]
    print(f"| Milliseconds, {RUNS} runs | Median | Slowest |\n|---|--:|--:|")
    for name, times in zip(COMMANDS, zip(*rounds, strict=True), strict=True):
        print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} |")
    is_met = statistics.median(times) < TARGET_MS
    print(f"\nThe target of {TARGET_MS} ms is {'met' if is_met else 'NOT met'}.")


if __name__ == "__main__":
    main()
