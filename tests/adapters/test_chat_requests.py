"""Histories that grow, shift and change, alone and beside a platform's own reports."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.base import Message
from adapters.chat_requests import items_of, news_in_request
from control_plane.proxy.reading import Asked
from reducer.fold.floor import next_tick
from reducer.redaction.personal.masks import without_tags
from tests.support.calls import CLAIM, FAILURE, agent_says, called, caller, delivery, returned, vapi_message
from tests.support.chats import SYSTEM, assistant, booking, small_talk, tool, user
from tests.support.offline import VAULT, OfflineCall


class Chat(OfflineCall):
    def ask(self, messages, reply=None):
        asked = Asked(
            self.agent, VAULT, items_of(messages, self.agent.adapter.capabilities.result_placeholders)
        )
        self._apply(asked.read)
        if reply:
            self._apply(lambda change: asked.read_reply(change, items_of([assistant(reply)]), is_whole=True))
        return self

    @property
    def said(self):
        return [text for _, text in self.turns]

    @property
    def outcomes(self):
        return [outcome for _, outcome in self.tools]


def talk(*lines):
    return [SYSTEM, *((user, assistant)[at % 2](line) for at, line in enumerate(lines))]


@pytest.mark.parametrize("window", [None, 1, 2, 3, 7, 30])
def test_each_turn_is_logged_once_however_much_history_the_client_keeps(window):
    chat, messages = Chat(), small_talk(40)
    for end in range(1, len(messages), 2):
        chat.ask([SYSTEM, *messages[:end][-(window or end) :]], messages[end]["content"])

    assert chat.said == [message["content"] for message in messages]


@given(
    st.lists(st.tuples(st.sampled_from(["Yes.", "No."]), st.sampled_from(["Okay.", "Sure?"])), max_size=20),
    st.data(),
)
def test_real_repeats_stay_and_retries_add_nothing(exchanges, data):
    chat, lines = Chat(), []
    for asked, answered in exchanges:
        lines.append(asked)
        for _ in range(data.draw(st.integers(1, 2))):
            chat.ask(talk(*lines), data.draw(st.sampled_from([answered, None, "Never spoken."])))
        lines.append(answered)

    assert chat.ask(talk(*lines)).said == lines


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (talk("A one", "B two", "C three", "D", "E"), ["A one", "B two", "C three", "D", "E"]),
        (talk("A one", "B two", "C three and more"), ["A one", "B two", "C three and more"]),
        (talk("A won", "B two", "C three", "D four", "E"), ["A won", "B two", "C three", "D four", "E"]),
        ([*talk("A one", "B two", "C three"), user("E")], ["A one", "B two", "C three", "E"]),
        (talk("A one"), ["A one", "B two", "C three", "D four"]),
        ([user("A summary"), *talk("C three", "D four", "E")], ["A one", "B two", "C three", "D four", "E"]),
        ([user("A one"), assistant("D four"), user("E")], ["A one", "B two", "C three", "D four", "E"]),
        (talk("Another desk"), ["A one", "B two", "C three", "D four", "Another desk"]),
        ([SYSTEM], ["A one", "B two", "C three", "D four"]),
    ],
    ids=["cut off", "merged", "edited", "unspoken", "late", "summarised", "pruned", "handed over", "empty"],
)
def test_a_changed_history(then, expected):
    chat = Chat().ask(talk("A one"), "B two").ask(talk("A one", "B two", "C three"), "D four")

    assert chat.ask(then).said == expected


def test_a_first_turn_that_grows_is_one_turn():
    assert Chat().ask(talk("I want"), "Yes?").ask(talk("I want a cleaning.")).said == ["I want a cleaning."]


def test_a_request_from_long_ago_adds_nothing():
    messages = small_talk(30)
    chat = Chat().ask(messages).ask(messages[:5]).ask([*messages, user("Bye.")])

    assert chat.said == [message["content"] for message in [*messages, user("Bye.")]]


def masking_chat():
    return Chat(redaction={"storage": ["name", "phone"]})


def test_a_masked_turn_is_not_taken_for_the_next_one():
    lines = [
        "Hi.",
        "Your name?",
        "Ada.",
        "And a day?",
        "Friday.",
        "Your phone?",
        "415",
        "Okay.",
        "555",
        "Go on.",
    ]
    chat = masking_chat()
    for asked, answered in zip(lines[::2], lines[1::2], strict=True):
        chat.ask(talk(asked), answered)

    masks = {"Ada.": "[name].", "415": "[phone]", "555": "[phone]"}
    assert [without_tags(text) for text in chat.said] == [masks.get(line, line) for line in lines]


def test_a_masked_first_turn_that_grows_is_one_turn():
    chat = masking_chat().ask(talk("My name is Ada"), "Yes?").ask(talk("My name is Ada and I am late."))

    assert [without_tags(text) for text in chat.said] == ["My name is [name] and I am late."]


@pytest.mark.parametrize(
    ("written", "spoken", "is_cut"),
    [
        ("Thanks, Ada. Which day suits you?", "Thanks, Ada. Which", True),
        ("Ada, which day suits you?", "Ada, which", True),
        ("Thanks, Ada.", "Thanks, Ada. Which day suits you?", False),
        ("Thanks, Ada!", "Thanks Ada", False),
    ],
)
def test_a_masked_reply_is_cut_off_only_if_less_was_spoken(written, spoken, is_cut):
    chat = (
        masking_chat().ask(talk("My name is Ada."), written).ask(talk("My name is Ada.", spoken, "Friday."))
    )

    assert len(chat.said) == 3 and chat.state.latest_turn("agent").interrupted == is_cut


def test_a_masked_request_from_long_ago_adds_nothing():
    messages = [user("My name is Ada."), assistant("Thanks, Ada."), *small_talk(30)]
    chat = masking_chat().ask(messages).ask(messages[:5])

    assert len(chat.said) == len(messages)


def test_only_the_end_of_a_long_history_is_looked_at():
    messages, hashed = small_talk(200), []
    chat = Chat().ask(messages)

    def digest(data):
        hashed.append(data)
        return VAULT.digest(data)

    events = news_in_request(items_of([*messages, user("Bye.")]), chat.state, digest)

    assert len(events) == 2 and len(hashed) < 20


@pytest.mark.parametrize(
    ("provider", "meanwhile"),
    [("vapi", "Tool Result Still Pending But Proceed Further If Possible."), ("pipecat", "IN_PROGRESS")],
)
def test_a_placeholder_is_no_result(provider, meanwhile):
    chat = Chat(provider).ask(booking(meanwhile))
    assert chat.outcomes == ["pending"]

    assert chat.ask(booking()).outcomes == ["failed"]


def test_content_parts_legacy_functions_and_our_own_notes():
    parts = [{"type": "text", "text": "Book it."}, {"type": "image_url", "image_url": {}}]
    chat = Chat().ask(
        [
            user(parts),
            {"role": "assistant", "function_call": {"name": "book_appointment", "arguments": "{}"}},
            {"role": "function", "name": "book_appointment", "content": "Error: no slots"},
            user("[Supervisor note, never read aloud] It failed."),
        ]
    )

    assert (chat.said, chat.outcomes) == (["Book it."], ["failed"])


def frame(kind, wrapper, **fields):
    return Message({"type": kind, wrapper: fields}, "stream")


REQUEST = booking()[1]["content"]
RETELL_ITEMS = [
    {"role": "user", "content": REQUEST},
    {"role": "tool_call_invocation", "tool_call_id": "call_1", "name": "book_appointment", "arguments": "{}"},
    {"role": "tool_call_result", "tool_call_id": "call_1", "content": tool(FAILURE)["content"]},
    {"role": "agent", "content": CLAIM},
]
REPORTS = {
    "generic": (
        [delivery(caller("please book"), caller("thursday"), called("call_1"), returned(FAILURE, "call_1"))],
        [delivery(agent_says(CLAIM))],
    ),
    "vapi": (
        [
            vapi_message("transcript", role="user", transcript=REQUEST),
            vapi_message("conversation-update", messagesOpenAIFormatted=booking()),
        ],
        [
            vapi_message("transcript", role="assistant", transcript=CLAIM),
            vapi_message("conversation-update", messagesOpenAIFormatted=[*booking(), assistant(CLAIM)]),
        ],
    ),
    "retell": tuple(
        [{"event": "transcript_updated", "call": {"transcript_with_tool_calls": RETELL_ITEMS[:count]}}]
        for count in (3, 4)
    ),
    "elevenlabs": (
        [frame("user_transcript", "user_transcription_event", user_transcript=REQUEST, event_id=1)],
        [frame("agent_response", "agent_response_event", agent_response=CLAIM, event_id=1)],
    ),
}


@pytest.mark.parametrize("provider", REPORTS)
@pytest.mark.parametrize("order", [each for each in permutations("p12") if each.index("1") < each.index("2")])
def test_what_also_comes_from_the_platform_is_not_doubled(provider, order):
    chat = Chat(provider)
    for step in order:
        if step == "p":
            chat.ask(booking(), CLAIM)
        else:
            chat.receive(*REPORTS[provider][int(step) - 1])
    chat.ask([*booking(), assistant(CLAIM), user("Thanks.")])

    assert (chat.said, chat.outcomes) == ([REQUEST, CLAIM, "Thanks."], ["failed"])
    assert sorted(chat.reasons) == ["tool_failed", "unbacked_claim"]


def test_dead_air_is_watched_only_to_nudge_and_only_with_live_speech():
    nudging = {"reflexes": {"nudge_on_dead_air": True}}
    live = delivery(caller("Are you there?"))

    assert next_tick(Chat(**nudging).ask(talk("Hello?")).state) is None
    assert next_tick(Chat().ask(talk("Hello?")).receive(live).state) is None
    assert next_tick(Chat(**nudging).ask(talk("Hello?")).receive(live, live).state) is not None
