"""Each part fails while calls keep coming. `BusyCalls` checks what was promised as its block ends."""

import os
import signal
from threading import Event

import psutil
import pytest
import redis

from tests.support.busy_calls import BusyCalls
from tests.support.cluster import NODES, WORKERS
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]


def children(part):
    return psutil.Process(part.process.pid).children(recursive=True)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_api_node_is_killed(cluster):
    with BusyCalls(cluster) as traffic:
        for name in NODES:
            cluster[name].kill()
            traffic.wait_for_calls()
            cluster.restore()


def test_the_workers_and_the_scheduler_are_killed(cluster):
    with BusyCalls(cluster) as traffic:
        first, second = (cluster[name] for name in WORKERS)
        [orphan], [child] = children(first), children(second)
        first.kill()
        eventually(lambda: is_gone(orphan))
        traffic.wait_for_calls()
        child.kill()
        assert second.process.wait(40) == 1
        cluster["scheduler"].kill()
        traffic.wait_for_calls()
        cluster.restore()


def test_postgres_is_restarted_and_then_crashes(cluster):
    with BusyCalls(cluster) as traffic:
        for is_crash in (False, True):
            if is_crash:
                os.kill(cluster.postgres.pid, signal.SIGQUIT)
            cluster.postgres.stop()
            traffic.wait_for_proxy()
            cluster.postgres.start()
            traffic.wait_for_calls()
    assert "not properly shut down" in cluster.postgres.log.read_text()


def test_redis_is_flushed_and_then_stopped(cluster):
    with BusyCalls(cluster) as traffic:
        # With the workers held still, the wake-ups are there to be lost.
        held = [process for name in WORKERS for process in (cluster[name].process, *children(cluster[name]))]
        with redis.from_url(cluster.redis.url.replace("redis+socket", "unix")) as broker:
            for process in held:
                process.send_signal(signal.SIGSTOP)
            try:
                eventually(lambda: broker.llen("sidecar.grade"))
                broker.flushall()
            finally:
                for process in held:
                    process.send_signal(signal.SIGCONT)
        traffic.wait_for_calls()
        cluster.redis.stop()
        traffic.wait_for_calls()
        cluster.redis.start()


def test_the_vendor_stalls_hangs_up_and_has_a_gateway_that_loses_its_answer(cluster):
    def hang_up(request):
        raise ConnectionAbortedError

    is_over = Event()
    with BusyCalls(cluster) as traffic:
        for answer in (lambda _: (is_over.wait(60), hang_up(_)), hang_up, lambda _: (502, {})):
            traffic.vendor.answer = answer
            traffic.vendor.wait_for(len(traffic.vendor.requests) + 2)
        traffic.vendor.answer = lambda _: (200, {})
    is_over.set()


def test_every_process_is_replaced_in_turn_as_in_an_upgrade(cluster):
    with BusyCalls(cluster) as traffic:
        for names in (("a", "worker 1", "scheduler"), ("b", "worker 2")):
            assert {cluster[name].stop() for name in names} == {0}
            traffic.wait_for_calls()
            cluster.restore()


def test_after_all_that_everything_stored_is_as_the_log_has_it(cluster):
    with BusyCalls(cluster):
        verified = cluster["a"].run("replay", "--verify")
    assert (verified.returncode, verified.stdout.split(": ")[-1]) == (0, "0 differences.\n"), verified
    cluster.sql("TRUNCATE whispers, live_speech, call_speech, model_usage, supervised_time")
    damaged = cluster["a"].run("replay", "--verify")
    assert damaged.returncode == 1
    assert "whispers: a row is missing" in damaged.stdout
    assert "`sidecar rebuild` mends" in damaged.stdout
    with BusyCalls(cluster):
        assert cluster["a"].run("rebuild").returncode == 0
    verified = cluster["a"].run("replay", "--verify", "--json")
    assert (verified.returncode, verified.stdout) == (0, "")
