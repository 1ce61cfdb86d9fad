"""Replacing OpenAI Realtime's old items with the ledger."""

import pytest
from openai.types.realtime import RealtimeClientEvent
from pydantic import TypeAdapter

from adapters.base import Message
from control_plane.ledger import job
from inference.models import Answer
from memory.ledger.distiller import Proposal, Proposals, next_batch, numbered
from reducer.timeline import timeline, transcript
from reducer.usage import Usage
from tests.support.offline import OfflineCall

HEARD = "conversation.item.input_audio_transcription.completed"


def fact(turn, quote=None):
    quote = quote or f"remark {turn}"
    return Proposal(
        kind="fact", topic="remark", turn=turn, quote=quote, value=quote, critical=False, replaces=None
    )


class Call(OfflineCall):
    def __init__(self, replace_old_items=4, **definition):
        options = {"replace_old_items": replace_old_items}
        super().__init__("openai_realtime", provider_options=options, **definition)

    def frame(self, **frame):
        return self.receive(Message(frame, "stream"))

    def talk(self, first, last, *proposals):
        """Some turns, and then the distiller's answer."""
        for number in range(first, last + 1):
            self.frame(type=HEARD, item_id=f"i{number}", transcript=f"This is remark {number} of mine.")
        state = self.state
        lines = numbered(transcript(timeline(state)))
        answer = Answer(Proposals(entries=list(proposals)), "", Usage(role="distiller", model="scripted"))
        batch = next_batch(state.ledger, lines)
        self._apply(lambda change: job.record(change, self.agent, state, lines, batch, answer))
        return self

    def echo(self):
        return self.frame(type="conversation.item.added", item=self.frames[-1]["item"])

    @property
    def frames(self):
        return [frame for _, action in self.sent for frame in (action.message, *action.followed_by)]

    @property
    def deleted(self):
        return [frame["item_id"] for frame in self.frames if frame["type"] == "conversation.item.delete"]


def test_the_summary_goes_first_and_items_only_after_its_echo():
    call = Call().talk(1, 12, fact(2))
    [summary] = call.frames
    assert (summary["previous_item_id"], summary["item"]["role"]) == ("root", "user")
    assert "remark 2" in summary["item"]["content"][0]["text"]
    call.echo().frame(type="conversation.item.done", item=summary["item"])
    assert call.deleted == ["i1", "i2", "i3", "i4"]
    for frame in call.frames:
        TypeAdapter(RealtimeClientEvent).validate_python(frame)
    call.frame(type="conversation.item.deleted", item_id="i4")
    assert [whisper.status for whisper in call.state.whispers_in_order()] == ["confirmed", "confirmed"]
    assert len(call.turns) == 12


def test_the_next_summary_replaces_the_last_as_well():
    call = Call().talk(1, 12, fact(2)).echo().talk(13, 16, fact(13)).echo()
    assert call.deleted[4:] == [call.frames[0]["item"]["id"], "i5", "i6", "i7", "i8"]


def test_without_an_echo_nothing_is_deleted_and_no_summaries_pile_up():
    call = Call().talk(1, 12, fact(2)).talk(13, 24, fact(13))
    assert (len(call.frames), call.deleted) == (1, [])


def test_a_refused_summary_deletes_nothing_and_is_made_up_for():
    call = Call().talk(1, 12, fact(2))
    call.frame(type="error", error={"message": "No.", "event_id": call.frames[0]["event_id"]})
    assert call.deleted == []
    assert call.talk(13, 16).echo().deleted == [f"i{number}" for number in range(1, 9)]


def test_a_turn_whose_entry_was_rejected_stays():
    call = Call().talk(1, 13, fact(2), fact(3, "something never said")).echo()
    assert call.deleted == ["i1", "i2", "i4", "i5"]


def test_an_item_that_has_already_gone_is_no_error():
    call = Call().talk(1, 12, fact(2)).echo()
    call.frame(type="error", error={"message": "No such item.", "event_id": call.frames[1]["event_id"]})
    assert "error" not in [row.type for row in call.rows]


@pytest.mark.parametrize(
    "definition", [{"replace_old_items": None}, {"mode": "observe"}, {"memory": {"max_tokens": 20}}]
)
def test_nothing_is_replaced_unless_asked_for_and_the_ledger_fits(definition):
    assert not Call(**definition).talk(1, 12, fact(2)).state.whispers
