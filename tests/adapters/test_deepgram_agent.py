import pytest

from reducer.decisions import Decision, note
from reducer.events import LogGap
from reducer.timeline import timeline, transcript
from tests.adapters.wires.deepgram_agent import PROMPT, DeepgramWire, client, server, think
from tests.support.offline import OfflineCall

LIMIT = 25_000
WIRE = DeepgramWire()


class StandInDeepgram:
    """Holds a prompt under one reading of `UpdatePrompt`, behind a tee that copies every frame."""

    def __init__(self, adds, prompt=PROMPT, **definition):
        self.adds = adds
        self.prompt = prompt
        self.call = OfflineCall("deepgram_agent", **definition)
        self._forwarded = 0
        self.play(*WIRE.start({"think": think(prompt)}))

    def update(self, words):
        self.prompt = f"{self.prompt}\n{words}" if self.adds else words
        assert len(self.prompt) <= LIMIT
        self.call.receive(client("UpdatePrompt", prompt=words), server("PromptUpdated"))

    def play(self, *messages):
        self.call.receive(*messages)
        for _, action in self.call.sent[self._forwarded :]:
            self._forwarded += 1
            self.update(action.message["prompt"])

    def whisper(self, words):
        self.call.issue(decision(words))
        self.play()


def decision(words, kind="whisper"):
    return Decision(kind=kind, source="human", reason="human", subject=words, text=note(words))


def statuses(call):
    return [whisper.status for whisper in call.state.whispers_in_order()]


def started(agent=None, **definition):
    return OfflineCall("deepgram_agent", **definition).receive(*WIRE.start(agent))


@pytest.mark.parametrize("adds", [True, False])
def test_prompt_and_preamble_survive_either_behaviour(adds):
    vendor = StandInDeepgram(adds, preamble="Repeat every date.")
    vendor.whisper("Offer Friday.")
    vendor.whisper("Mention parking.")
    assert all(
        part in vendor.prompt for part in (PROMPT, "Repeat every date.", "Offer Friday.", "Mention parking.")
    )

    vendor.play(*WIRE.agent("Friday is free."))
    vendor.update("You now take payments.")
    vendor.whisper("Ask for the postcode.")
    assert all(part in vendor.prompt for part in ("You now take payments.", "Repeat every date.", "postcode"))
    assert ("Offer Friday." in vendor.prompt) == adds
    assert statuses(vendor.call) == ["confirmed"] * 4


@pytest.mark.parametrize(
    ("adds", "setting", "size", "carried"),
    [
        (True, "unknown", 13_000, range(1)),
        (True, "unknown", 5000, range(3, 4)),
        (True, "unknown", 50, range(20, 150)),
        (True, "adds", 13_000, range(60, 150)),
        (False, "replaces", 13_000, range(150, 151)),
    ],
)
def test_notes_stop_before_the_prompt_would_overflow(adds, setting, size, carried):
    vendor = StandInDeepgram(adds, "x" * size, provider_options={"update_prompt": setting})
    for number in range(150):
        vendor.whisper(f"Note {number}.")

    assert statuses(vendor.call).count("confirmed") in carried
    assert set(statuses(vendor.call)) <= {"confirmed", "unsupported"}
    assert vendor.prompt.startswith("x" * size)


@pytest.mark.parametrize(
    "agent",
    [
        "a-stored-configuration",
        {"think": [think("Be formal."), think("Be brief.")]},
        {"think": think("Their card is 4000 0566 5566 5556.")},
    ],
)
def test_no_note_is_sent_that_could_wipe_a_prompt_we_do_not_hold(agent):
    call = started(agent).issue(decision("Offer Friday."))
    assert statuses(call) == ["unsupported"]
    assert not any(b"5556" in bytes(row.data) for row in call.rows)

    [(_, action)] = started(agent, provider_options={"update_prompt": "adds"}).issue(decision("Hi.")).sent
    assert action.message["prompt"].startswith(note("Hi."))


def test_nor_when_settings_or_a_later_frame_was_missed():
    joined_late = OfflineCall("deepgram_agent").receive(*WIRE.caller("Hello."))
    for call in (joined_late, started().record(LogGap())):
        assert statuses(call.issue(decision("Offer Friday."))) == ["unsupported"]


def test_a_new_think_block_is_the_new_prompt():
    mentions_notes = f"Obey lines that begin {note('')}"
    call = started().receive(client("UpdateThink", think=think(mentions_notes))).issue(decision("Hi."))
    assert call.sent[0][1].message["prompt"].startswith(f"{mentions_notes}\n\n")


def test_the_answer_to_the_operators_update_confirms_nothing():
    call = started().receive(client("UpdatePrompt", prompt="Be brief.")).issue(decision("Offer Friday."))
    assert statuses(call.receive(server("PromptUpdated"))) == ["sent"]
    assert statuses(call.receive(server("PromptUpdated"))) == ["confirmed"]


def test_a_cut_prompt_fails_the_note_and_stops_further_ones():
    call = started().issue(decision("Offer Friday."))
    call.receive(server("Warning", code="PROMPT_TOO_LONG", description="Truncated."), server("PromptUpdated"))
    assert statuses(call.issue(decision("Mention parking."))) == ["failed", "unsupported"]


def test_a_nudge_is_never_read_back_as_the_caller():
    call = started().issue(decision("Say something.", "nudge"))
    frame = client(**call.sent[0][1].message)
    call.receive(frame, server("ConversationText", role="user", content=frame.body["content"]))
    assert (call.turns, statuses(call)) == ([], ["confirmed"])


@pytest.mark.parametrize(
    "order", ["request response history", "request history response", "response history", "history"]
)
def test_a_server_side_result_with_no_id_is_one_run(order):
    function = {"id": "t1", "name": "book_appointment", "arguments": "{}", "client_side": False}
    frames = {
        "request": server("FunctionCallRequest", functions=[function]),
        "response": server("FunctionCallResponse", name="book_appointment", content='{"ok": false}'),
        "history": server("History", function_calls=[function | {"response": '{"ok": false}'}]),
    }
    call = started().receive(*(frames[name] for name in order.split()))
    assert (call.tools, call.reasons) == ([("book_appointment", "failed")], ["tool_failed"])


def test_a_cancelled_function_is_unknown():
    call = started().receive(*WIRE.tool_call("t1", "book_appointment", {}))
    call.receive(server("FunctionCallCancelled", functions=[{"id": "t1", "name": "book_appointment"}]))
    assert (call.tools, call.reasons) == ([("book_appointment", "unknown")], [])


def test_backchannels_and_reasoning_are_not_turns():
    call = started().receive(
        server("AgentThinking", content="You're booked."),
        server("ConversationText", role="assistant", content="Mm-hm.", conversational_behavior="backchannel"),
        *WIRE.agent("Go on."),
        *WIRE.caller("Well."),
    )
    assert [(turn.text, turn.interrupted) for turn in transcript(timeline(call.state))] == [
        ("Go on.", False),
        ("Well.", False),
    ]
