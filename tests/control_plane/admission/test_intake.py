"""What a call loses when its messages are shed or refused. The test moves the clock."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from adapters.base import Message
from control_plane.admission import intake
from control_plane.admission.capacity import Capacity
from control_plane.admission.errors import Busy, Shed
from control_plane.admission.roster import Roster
from control_plane.admission.settings import AdmissionSettings
from tests.support.calls import (
    CLAIM,
    FAILURE,
    SUCCESS,
    agent_says,
    called,
    caller,
    delivery,
    ended,
    returned,
    vapi_message,
)
from tests.support.offline import OfflineCall

LONG = "well " * 40


@pytest.fixture
def pressed(monkeypatch):
    """Makes a call whose socket is on a node that is full."""

    def make(provider="generic", **definition):
        call = PressedCall(provider, **definition)
        monkeypatch.setattr(intake, "time", SimpleNamespace(time=lambda: call.now, monotonic=time.monotonic))
        return call

    return make


class PressedCall(OfflineCall):
    def __init__(self, provider, **definition):
        super().__init__(provider, **definition)
        self.gaps, self.shed = [], 0
        self.capacity = Capacity(AdmissionSettings(events_in_hand=1), Roster(None))
        self.share = self.capacity.share_of(self.agent.account_id)
        self.capacity.is_full = self.share.is_heavy = True
        log = SimpleNamespace(cached=lambda call_id: self.state)
        self.intake = intake.Intake(self.capacity, None, log, self.gaps.append)

    def admit(self, body, is_patient=True):
        return self.intake.admit(self.agent, self.ref, Message(body), is_patient=is_patient)

    async def offer(self, body):
        try:
            with await self.admit(body):
                self.receive(body)
        except Shed:
            self.shed += 1

    async def refuse(self, body):
        waiting = asyncio.create_task(self.admit(body, is_patient=False))
        await asyncio.sleep(0)
        self.share.events.tend(time.monotonic() + 10, scale=1)
        with pytest.raises(Busy) as refusal:
            await waiting
        return refusal.value


def spoken(provider, role, text):
    """A partial for each word, and then the final."""
    words = text.split()
    for count in range(1, len(words) + 2):
        so_far, is_final = " ".join(words[:count]), count > len(words)
        if provider == "vapi":
            kind, name = "final" if is_final else "partial", "user" if role is caller else "assistant"
            yield vapi_message("transcript", role=name, transcriptType=kind, transcript=so_far)
        else:
            yield delivery(role(so_far, final=is_final))


def verdict(call):
    return call.report.score, [(each.kind, each.quote, each.message_index) for each in call.report.findings]


@pytest.mark.parametrize("provider", ["generic", "vapi"])
@pytest.mark.parametrize("silence", [1, 10])
async def test_a_call_without_most_of_its_partials_comes_to_the_same(pressed, provider, silence):
    whole, thinned = OfflineCall(provider), pressed(provider)
    for role, text, pause in [
        (caller, LONG, silence),
        (agent_says, LONG, 1),
        (caller, LONG, 1),
        (agent_says, CLAIM, 4),
    ]:
        # Each long turn takes longer than the silence that is allowed.
        for body in spoken(provider, role, text):
            whole.receive(body).wait(0.25)
            await thinned.offer(body)
            thinned.wait(0.25)
        whole.wait(pause), thinned.wait(pause)

    assert thinned.shed > 90 and not thinned.gaps
    assert thinned.reasons == whole.reasons
    assert ("dead_air" in thinned.reasons) == (silence == 10)
    assert thinned.close().turns == whole.close().turns
    assert verdict(thinned) == verdict(whole)


async def test_the_partial_that_ends_a_silence_is_kept(pressed):
    call = pressed()
    await call.offer(delivery(caller("Are you open on Sundays?")))
    await call.offer(delivery(agent_says("Well", final=False)))
    assert call.shed == 0 and call.wait(20).reasons == []


@pytest.mark.parametrize(
    "event",
    [
        caller("Hello again."),
        caller("Hello ag", final=False, turn_id="t2"),
        caller("Stop calling me", final=False),
        returned(FAILURE),
        ended(),
    ],
)
async def test_nothing_is_shed_that_a_call_needs(pressed, event):
    call = pressed()
    await call.offer(delivery(caller("Hello.")))
    await call.offer(delivery(caller("Hello ag", final=False)))
    await call.offer(delivery(event))
    assert call.shed == 1


async def test_the_partial_that_takes_back_an_opt_out_is_kept(pressed):
    call = pressed()
    for words in ("Hello", "Don't call me", "Don't call me before ten"):
        await call.offer(delivery(caller(words, final=False)))
    assert "opt_out_heard" not in call.close().state.cursor


async def test_a_partial_behind_one_that_is_waiting_is_shed_but_not_one_behind_a_final(pressed):
    call = pressed()
    await call.offer(delivery(agent_says("Hello.")))
    with await call.admit(delivery(caller("Are you open?"))):
        first = asyncio.create_task(call.admit(delivery(agent_says("We", final=False))))
        await asyncio.sleep(0)
        assert call.intake.is_behind(call.ref)
        with pytest.raises(Shed):
            await call.admit(delivery(agent_says("We are", final=False)))
    with await first:
        pass
    assert not call.intake.is_behind(call.ref)


async def test_a_refusal_leaves_a_gap_again_after_each_older_message(pressed):
    call = pressed()
    with await call.admit(delivery(called())):
        refusal = await call.refuse(delivery(returned(SUCCESS)))
        assert (refusal.status, call.gaps) == (503, [call.ref])
    assert call.gaps == [call.ref] * 2
    assert call.intake.is_behind(call.ref)


async def test_a_partial_that_finds_no_place_leaves_no_gap_and_holds_the_timers(pressed):
    call = pressed()
    with await call.admit(delivery(caller("Hello."))):
        assert isinstance(await call.refuse(delivery(agent_says("Good", final=False))), Shed)
    assert not call.gaps and call.intake.is_behind(call.ref)
