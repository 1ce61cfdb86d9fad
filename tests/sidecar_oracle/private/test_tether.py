import os
import signal
import sys

import pytest

from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.tether import Tethered, last_words

SLEEP = ["sleep", "600"]
STUBBORN = ["sh", "-c", "trap '' TERM; sleep 600 & echo ready; wait"]
OWNER = """
import sys
from sidecar_oracle.private.tether import Tethered
print(Tethered(sys.argv[1:]).start().pid)
input()
"""


def test_a_command_gets_its_environment_folder_and_log_and_gives_its_status(tmp_path):
    log = tmp_path / "log"
    command = ["/bin/sh", "-c", 'echo "$WORD$HOME"; pwd -P >&2; exit 3']
    with Tethered(command, env={"WORD": "hello"}, cwd=tmp_path, log=log) as process:
        assert process.wait() == 3
        assert not process.running
    assert log.read_text().splitlines() == ["hello", str(tmp_path.resolve())]


def test_a_missing_program_is_one_line():
    with pytest.raises(StartupError, match=r"^Cannot start absent: No such file or directory\.$"):
        Tethered(["/nowhere/absent"]).start()


def test_a_command_that_ignores_the_request_is_killed_with_its_children(tmp_path, processes):
    log = tmp_path / "log"
    with Tethered(STUBBORN, log=log, grace=0.1) as process:
        processes.wait_until(log.read_text)
        children = processes.descendants(process.pid)
    assert process.wait() == 128 + signal.SIGKILL
    assert children
    processes.wait_until_gone(children)


def test_a_crashed_command_is_restarted_and_a_stopped_one_is_not(processes):
    with Tethered(SLEEP, restart=True) as process:
        first = process.pid
        os.kill(first, signal.SIGKILL)
        processes.wait_until(lambda: process.pid not in (first, None))
    assert process.wait(0) == 128 + signal.SIGTERM
    assert not process.running


def test_even_a_stubborn_command_dies_with_its_owner(processes):
    owner, pid = processes.start(OWNER, *STUBBORN)
    processes.wait_until(lambda: processes.descendants(int(pid)))
    family = processes.descendants(owner.pid)
    owner.kill()
    processes.wait_until_gone(family)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's parent-death signal")
def test_a_command_dies_when_owner_and_keeper_are_killed_together(processes):
    owner, pid = processes.start(OWNER, *SLEEP)
    keeper = processes.descendants(owner.pid)[0]
    owner.send_signal(signal.SIGSTOP)
    os.kill(keeper, signal.SIGKILL)
    owner.kill()
    processes.wait_until_gone([int(pid)])


def test_last_words_prefer_the_error(tmp_path):
    log = tmp_path / "log"
    log.write_text("LOG: starting\nFATAL: disk full.\nLOG: shut down\n")
    assert last_words(log) == "FATAL: disk full"
