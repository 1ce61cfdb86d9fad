"""What only a phone call does, against stand-in services."""

import asyncio
from datetime import UTC, datetime

import pytest

from agent_factory import engine, tools
from agent_factory.engine import Engine, Setup, TalkerFailed
from agent_factory.history import tool_call
from agent_factory.outputs import EndOfReply, HangUp, Say, Transfer
from agent_factory.script import Script
from agent_factory.stages import Progress
from agent_factory.tools import ToolResult, ToolSettings, specs

NOTICE = "This call is being recorded."


class Services:
    def __init__(self, *answers):
        self.answers = list(answers)
        self.requests = []
        self.closed = asyncio.Queue()
        self.tool_began, self.tool_may_end = asyncio.Event(), asyncio.Event()
        self.start = asyncio.create_task
        self.log_history = self.log_cut = self.log_result = self.log_failure = lambda *_: None

    async def ask(self, request):
        self.requests.append(request["messages"][1:])
        if not self.answers:
            raise TalkerFailed("down")
        yield self.answers.pop(0)

    async def run_tool(self, run_id, name, arguments):
        self.tool_began.set()
        await self.tool_may_end.wait()
        return ToolResult({"success": True}, effect=tools.HangUp() if name == "end_call" else None)

    async def run_rescue_tool(self, run_id, name, arguments):
        return ToolResult({"success": True}, effect=tools.Transfer("+12025550143", "desk"))

    async def close(self, messages, reason):
        self.closed.put_nowait((reason, [message["content"] for message in messages]))


def call(services, **settings):
    script = Script(greeting="Hello there.", **settings)
    progress = Progress(script, specs(ToolSettings()))
    return Engine(Setup(script, progress, datetime.now(UTC), {}, [NOTICE], can_transfer=True), services)


async def heard(outputs):
    return [output async for output in outputs]


async def test_a_failed_model_gets_an_apology_and_a_transfer():
    apology, holding, *ending = await heard(call(Services()).reply("Hello?"))

    assert ("sorry" in apology.text, holding.text.startswith(" Please hold")) == (True, True)
    assert ending == [EndOfReply(), Transfer("+12025550143")]


async def test_a_notice_survives_an_interruption():
    conversation = call(services := Services("Yes?"))
    greeting = conversation.greet()
    await conversation.interrupt("")

    assert await heard(greeting) == [Say(NOTICE, interruptible=False)]
    await heard(conversation.reply("Hi."))
    assert services.requests[0][0]["content"] == NOTICE


async def test_keys_in_a_row_are_one_turn():
    conversation = call(services := Services("Thanks."))
    for key in "12":
        conversation.press(key)

    assert await heard(conversation.press("#")) == [Say("Thanks."), EndOfReply()]
    assert services.requests == [[{"role": "user", "content": "(keypad) 12#"}]]


async def test_a_tool_finishes_through_a_barge_in_and_the_model_learns_its_result():
    conversation = call(services := Services([tool_call("t1", "take_message", {})], "Noted."))
    first = conversation.reply("Tell Sam.")
    await services.tool_began.wait()
    second = conversation.reply("Hello?")
    assert await heard(first) == []
    services.tool_may_end.set()

    assert await heard(second) == [Say("Noted."), EndOfReply()]
    assert [message["role"] for message in services.requests[1]] == ["user", "assistant", "tool", "user"]


async def test_a_slow_tool_is_not_silence(monkeypatch):
    monkeypatch.setattr(engine, "_SILENT_TOOL_SECONDS", 0.01)
    outputs = call(services := Services([tool_call("t1", "take_message", {})], "Noted.")).reply("Tell Sam.")

    assert await anext(outputs) == Say("One moment, please.")
    services.tool_may_end.set()
    assert await heard(outputs) == [Say(" Noted."), EndOfReply()]


async def test_the_line_stays_open_when_a_tool_beside_the_goodbye_fails():
    both = [tool_call("t1", "book", {}), tool_call("t2", "end_call", {})]
    services = Services(both, "Sorry, that did not work.")
    services.tool_may_end.set()

    assert await heard(call(services).reply("Book it, bye.")) == [
        Say("Sorry, that did not work."),
        EndOfReply(),
    ]


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        ("", []),
        ("It costs 20", ["It costs $20."]),
        ("Shall I", ["It costs $20. Shall I"]),
        ("all of it and a good deal more besides", ["It costs $20. Shall I go on?"]),
    ],
)
async def test_only_what_was_heard_is_kept(words, kept):
    conversation = call(services := Services("It costs $20. Shall I go on?"))
    await heard(conversation.reply("Price?"))
    await conversation.interrupt(words)
    await conversation.end("hung_up")
    await conversation.end("again")

    assert await services.closed.get() == ("hung_up", ["Price?", *kept])
    assert await heard(conversation.reply("Anyone?")) == []
    assert services.closed.empty()


async def test_a_model_that_never_finishes_its_tool_call_is_not_endless_silence():
    class Rambling(Services):
        async def ask(self, request):
            while True:
                await asyncio.sleep(0.01)
                yield ""

    outputs = call(Rambling(), model_timeout_seconds=0.5).reply("Hello?")

    assert (await asyncio.wait_for(heard(outputs), 10))[-1] == Transfer("+12025550143")


async def test_only_two_silences_in_a_row_end_the_call():
    conversation = call(Services("Good."))
    asking = [Say("Are you still there?"), EndOfReply()]

    assert await heard(conversation.break_silence()) == asking
    await heard(conversation.reply("Yes."))
    assert await heard(conversation.break_silence()) == asking
    await conversation.interrupt("Are you")
    assert await heard(conversation.break_silence()) == asking
    assert (await heard(conversation.break_silence()))[-1] == HangUp("silence")
