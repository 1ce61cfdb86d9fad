"""Speed and memory of `sidecar audit`, beside a baseline that only decodes the same JSON.

    uv run python benchmarks/audit_speed.py CALLS.jsonl.gz

Each measurement is a process of its own, timed in CPU seconds after start-up (imports and the language
model). The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

LEAST_CALLS_A_SECOND = 300
MOST_MEMORY_GROWTH = 1.1
COPIES = 10


class Measurement(NamedTuple):
    calls: int
    start_up_seconds: float
    seconds: float
    peak_megabytes: float

    @property
    def calls_a_second(self) -> float:
        return self.calls / self.seconds


def decode_only(path: Path) -> Measurement:
    started = time.process_time()
    with gzip.open(path, "rb") as lines:
        calls = sum(json.loads(line) is not None for line in lines if line.strip())
    return Measurement(calls, started, time.process_time() - started, _peak_megabytes())


def audit(path: Path) -> Measurement:
    from inference import language
    from sidecar_oracle.audit.run import run_audit

    language.load()
    with tempfile.TemporaryFile("w+") as out:
        started = time.process_time()
        with redirect_stdout(out):
            status = run_audit([path], format="json", tools=None, has_tool_data=True, fail_under=None)
        seconds = time.process_time() - started
        if status != 0:
            raise RuntimeError(f"the audit could not read all of {path}")
        out.seek(0)
        return Measurement(sum(1 for _ in out), started, seconds, _peak_megabytes())


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def measure(label: str, work: Callable[[Path], Measurement], path: Path) -> Measurement:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.apply(work, (path,))
    print(
        f"{label:<24}{result.calls:>8,}{result.start_up_seconds:>12.2f}"
        f"{result.calls_a_second:>10,.0f}{result.peak_megabytes:>10.0f}"
    )
    return result


def write_copies(source: Path, target: Path) -> None:
    with gzip.open(target, "wb", compresslevel=1) as out:
        for _ in range(COPIES):
            with gzip.open(source, "rb") as lines:
                shutil.copyfileobj(lines, out)
            out.write(b"\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("calls", type=Path, help="gzipped JSON Lines, a call on each line")
    path = parser.parse_args().calls
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    print(f"{'':<24}{'calls':>8}{'start-up s':>12}{'calls/s':>10}{'peak MB':>10}")
    measure("decode only (baseline)", decode_only, path)
    once = measure("audit", audit, path)
    with tempfile.TemporaryDirectory() as folder:
        write_copies(path, larger := Path(folder, "larger.jsonl.gz"))
        many = measure(f"audit, {COPIES} times the file", audit, larger)

    growth = many.peak_megabytes / once.peak_megabytes
    targets = {
        f"at least {LEAST_CALLS_A_SECOND} calls a second": once.calls_a_second >= LEAST_CALLS_A_SECOND,
        f"memory grows {growth:.2f} times, at most {MOST_MEMORY_GROWTH}": growth <= MOST_MEMORY_GROWTH,
    }
    for target, is_met in targets.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
