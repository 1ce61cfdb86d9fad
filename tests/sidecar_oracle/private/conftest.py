import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[3]


class Processes:
    """Python programs that own servers, and a view of all that they have started."""

    def __init__(self):
        self._started = []

    def start(self, program, *arguments, python=sys.executable, cwd=ROOT, **options):
        """The process and the first line that it prints."""
        command = [python, "-u", "-c", program, *map(str, arguments)]
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=cwd, **options
        )
        self._started.append(process)
        return process, process.stdout.readline().strip()

    def descendants(self, pid):
        parents = self._living()
        found = [pid]
        for parent in found:
            found += [child for child in parents if parents[child] == parent]
        return found[1:]

    def wait_until_gone(self, pids):
        self.wait_until(lambda: not set(pids) & set(self._living()))

    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
            process.stdin.close()
            process.stdout.close()

    def _living(self):
        living = {}
        for process in psutil.process_iter(["ppid", "status"]):
            if process.info["status"] != psutil.STATUS_ZOMBIE:
                living[process.pid] = process.info["ppid"]
        return living


@pytest.fixture
def processes():
    processes = Processes()
    yield processes
    processes.close()
