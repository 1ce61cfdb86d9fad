"""Lanes, allowances and shares, with a clock that the test gives."""

import asyncio
import time
from itertools import count
from uuid import uuid4

import pytest

from control_plane.admission.allowance import Allowance
from control_plane.admission.capacity import Capacity
from control_plane.admission.errors import Busy
from control_plane.admission.lane import LONGEST_LINE, Kind, Lane
from control_plane.admission.metering import metered
from control_plane.admission.roster import Roster
from control_plane.admission.settings import AdmissionSettings

ONE_PLACE = Kind("events", places=1, fewest=1, patience=1000)


async def in_line(lane, count=1, **options):
    tasks = [asyncio.create_task(lane.enter(**options)) for _ in range(count)]
    await asyncio.sleep(0)
    return tasks


async def test_places_go_in_the_order_of_coming():
    lane = Lane(ONE_PLACE)
    await lane.enter()
    first, second = await in_line(lane, 2)
    lane.leave()
    [latecomer] = await in_line(lane)
    assert [each.done() for each in (first, second, latecomer)] == [True, False, False]
    lane.leave()
    await second
    lane.leave()
    await latecomer


async def test_a_wait_has_an_end_except_for_a_socket():
    lane = Lane(ONE_PLACE)
    await lane.enter()
    [frame], [webhook] = await in_line(lane, is_patient=True), await in_line(lane)
    lane.tend(time.monotonic() + 1001, scale=1)
    with pytest.raises(Busy):
        await webhook
    lane.leave()
    await frame
    assert (lane.in_hand, lane.waiting) == (1, 0)


async def test_a_full_line_refuses_at_once():
    lane = Lane(ONE_PLACE)
    await lane.enter()
    waiting = await in_line(lane, LONGEST_LINE)
    [last] = await in_line(lane)
    assert isinstance(last.exception(), Busy)
    for each in waiting:
        each.cancel()


@pytest.mark.parametrize("was_let_in", [False, True])
async def test_one_who_gives_up_keeps_no_place(was_let_in):
    lane = Lane(ONE_PLACE)
    await lane.enter()
    leaver, follower = await in_line(lane, 2)
    for step in (lane.leave, leaver.cancel) if was_let_in else (leaver.cancel, lane.leave):
        step()
    await follower
    assert lane.in_hand == 1


def test_an_allowance_gives_a_burst_and_then_its_rate():
    allowance, taken = Allowance(), []
    allowance.set_rate(8)
    for now in (100 + step / 64 for step in range(640)):
        while not allowance.seconds_until_next(now):
            allowance.spend(now)
            taken.append(now)
    assert taken.count(100) == 16
    assert len(taken) == 16 + 79
    assert allowance.is_low(110) and not allowance.is_low(111.1)


def a_second_of(lag, *uses):
    """The share of each account, which takes so many seconds of the node in each twentieth of a second."""
    capacity, accounts = Capacity(AdmissionSettings(), Roster(None)), [uuid4() for _ in uses]
    for tick in range(1, 25):
        for account, use in zip(accounts, uses, strict=True):
            capacity.share_of(account).charge(use)
        capacity.tend(time.monotonic() + tick / 20, lag)
    return [capacity.share_of(account) for account in accounts]


async def places_in(lane):
    tasks = await in_line(lane, 200)
    for each in tasks:
        each.cancel()
    return lane.in_hand


async def test_on_a_lagging_node_only_the_heaviest_accounts_lose_places():
    shares = a_second_of(0.1, 0.02, 0.019, 0.005, 0.0005)
    assert [await places_in(each.events) for each in shares] == [8, 8, 128, 128]
    assert [await places_in(each.requests) for each in shares] == [1, 1, 6, 6]
    assert [each.rest_after(0.1) > 0.2 for each in shares] == [True, True, False, False]


@pytest.mark.parametrize(("lag", "uses"), [(0.5, [0.05]), (0.001, [0.03, 0.001])])
async def test_an_account_in_no_ones_way_keeps_all_its_places(lag, uses):
    assert await places_in(a_second_of(lag, *uses)[0].events) == 128


async def test_a_small_user_is_not_held_back_for_work_that_is_no_accounts(monkeypatch):
    monkeypatch.setattr(time, "thread_time", count(step=0.05).__next__)
    assert await places_in(a_second_of(0.1, 0.002, 0.0005)[0].events) == 128


async def test_metering_counts_work_and_not_waiting():
    stretches = []

    async def job():
        began = time.thread_time()
        while time.thread_time() - began < 0.02:
            pass
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(asyncio.Event().wait(), 0.2)
        raise LookupError

    with pytest.raises(LookupError):
        await metered(job(), stretches.append)
    assert 0.02 <= sum(stretches) < 0.2
