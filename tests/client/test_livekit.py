import asyncio
import json
from unittest.mock import MagicMock, create_autospec

import pytest
from livekit.agents import Agent, RunContext, ToolError, function_tool, llm
from livekit_agent import Receptionist, ScriptedModel, offline_session
from scripted import ADMISSION, CLAIM, NOTE_MARKER, REQUEST
from sidecar_client.livekit import supervise

from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

WAIT = 20


def notes_in(request):
    return [message["content"] for message in request if NOTE_MARKER in str(message.get("content"))]


def turns(call):
    return [(turn["role"], turn["text"]) for turn in call["transcript"]]


def outcomes(call):
    return [(tool["name"], tool["outcome"]) for tool in call["tools"]]


async def started(url, receptionist, model=None, **options):
    model = model or ScriptedModel()
    session = offline_session(model)
    if url:
        supervise(session, url, "c1", **options)
    await session.start(receptionist, record=False)
    return session, model


@pytest.mark.parametrize(
    "result", [{"ok": False}, ToolError("slot taken"), RuntimeError("db down")], ids=repr
)
async def test_the_wait_gets_the_note_into_the_reply_to_a_failed_tool(server, result):
    agent = server.agent("livekit")
    session, model = await started(agent.fields["stream_url"], Receptionist(result), wait=WAIT)
    await session.run(user_input=REQUEST)
    await session.aclose()

    first, follow_up = model.requests
    assert notes_in(first) == []
    assert notes_in(follow_up) == [follow_up[-1]["content"]]
    assert NOTE_MARKER not in str(session.history.to_dict())
    call = agent.graded()
    assert turns(call) == [("caller", REQUEST), ("agent", ADMISSION)]
    assert outcomes(call) == [("book_appointment", "failed")]
    assert call["tools"][0]["result"] == str(result)
    assert [(each["reason"], each["status"]) for each in call["whispers"]] == [("tool_failed", "confirmed")]


async def test_a_note_causes_no_speech_survives_a_handoff_and_then_perishes(server):
    reflexes = {"disabled": ["tool_failed", "dead_air"]}
    agent = server.agent("livekit", preamble="Repeat dates back.", reflexes=reflexes)
    session, model = await started(agent.fields["stream_url"], Receptionist())
    await session.run(user_input=REQUEST)
    speeches = []
    session.on("speech_created", speeches.append)
    preamble, correction = (each["text"] for each in await asyncio.to_thread(agent.whispers, count=2))
    session.update_agent(Agent(instructions="You take payments."))
    await asyncio.sleep(0.5)
    assert (len(model.requests), speeches) == (2, [])

    model.script = lambda request: "I see."
    for _ in range(5):
        await session.run(user_input="Go on.")
    await session.aclose()

    assert [message["content"] for message in model.requests[2]] == [
        "You take payments.",
        preamble,
        correction,
        "Go on.",
    ]
    assert notes_in(model.requests[-1]) == [preamble]


async def test_an_agents_own_llm_node_still_runs_and_is_given_back(server):
    class Custom(Receptionist):
        async def llm_node(self, chat_ctx, tools, model_settings):
            chat_ctx.add_message(role="system", content="Opening hours: 9 to 5.")
            async for chunk in Agent.default.llm_node(self, chat_ctx, tools, model_settings):
                yield chunk

    agent, custom = server.agent("livekit"), Custom()
    session, model = await started(agent.fields["stream_url"], custom, wait=WAIT)
    await session.run(user_input=REQUEST)
    await session.aclose()

    assert len(notes_in(model.requests[1])) == 1
    assert "Opening hours" in str(model.requests[1])
    assert "llm_node" not in vars(custom)


async def test_attaching_mid_call_brings_the_earlier_tools(server):
    agent = server.agent("livekit")
    session, _ = await started(None, Receptionist({"ok": True}))
    await session.run(user_input=REQUEST)
    supervise(session, agent.fields["stream_url"], "c1")
    await session.run(user_input="So it's done?")
    await session.aclose()

    call = agent.graded()
    assert [text for _, text in turns(call)] == [REQUEST, CLAIM, "So it's done?", CLAIM]
    assert (call["score"], call["whispers"]) == (1, [])


async def test_progress_is_not_success_live_or_in_the_history(server):
    class Slow(Agent):
        @function_tool
        async def book_appointment(self, context: RunContext, day: str):
            """Book a visit."""
            await context.update("Booking request sent successfully")
            await asyncio.sleep(0.2)
            return {"ok": False}

    agent = server.agent("livekit")
    model = ScriptedModel(lambda request: "One moment." if len(request) > 2 else None)
    session, _ = await started(agent.fields["stream_url"], Slow(instructions="You book visits."), model)
    await session.run(user_input=REQUEST)
    await asyncio.to_thread(eventually, lambda: len(model.requests) == 3)
    await session.aclose()

    assert outcomes(agent.graded()) == [("book_appointment", "failed")]
    history = json.dumps({"call_id": "past", **session.history.to_dict()})
    server.api.post(f"/v1/agents/{agent.id}/imports", content=history).raise_for_status()
    assert outcomes(agent.graded("past")) == [("book_appointment", "failed")]


async def test_the_history_after_a_live_call_doubles_nothing(server):
    agent = server.agent("livekit", mode="observe")
    session, _ = await started(agent.fields["stream_url"], Receptionist())
    await session.run(user_input=REQUEST)
    await session.aclose()
    live = agent.graded()

    agent.send({"call_id": "c1", **session.history.to_dict()})
    recorded = agent.graded()
    assert turns(recorded) == turns(live) == [("caller", REQUEST), ("agent", CLAIM)]
    assert (outcomes(recorded), recorded["score"]) == (outcomes(live), 0.4)


async def test_a_speech_to_speech_model_is_told_again_after_a_handoff(peer):
    class Realtime(llm.RealtimeModel):
        def session(self, **_):
            vendor = create_autospec(llm.RealtimeSession, instance=True)
            vendor.configure_mock(
                chat_ctx=llm.ChatContext(), realtime_model=self, capabilities=self.capabilities
            )
            vendor.on = MagicMock()
            vendors.append(vendor)
            return vendor

    def told(index):
        updates = vendors[index].update_chat_ctx.call_args_list if index < len(vendors) else []
        return any(update.args[0].get_by_id("w1") for update in updates)

    vendors = []
    session, _ = await started(
        peer.url, Receptionist(), Realtime(capabilities=llm.RealtimeCapabilities(*[False] * 6))
    )
    await asyncio.to_thread(eventually, lambda: peer.frames)
    peer.send({"whisper_id": "w1", "message": {"type": "whisper", "id": "w1", "text": "A note."}})
    await asyncio.to_thread(eventually, lambda: told(0), 10)
    session.update_agent(Agent(instructions="You take payments."))
    await asyncio.to_thread(eventually, lambda: told(1), 10)
    await session.aclose()

    assert not any(vendor.generate_reply.called for vendor in vendors)


async def test_only_a_nudge_prompts_speech(peer):
    session, model = await started(peer.url, Receptionist(), ScriptedModel(lambda request: "Still here."))
    await asyncio.to_thread(eventually, lambda: peer.frames)
    peer.send({"whisper_id": "w1", "message": {"type": "nudge", "id": "w1", "text": "Say something."}})
    [request] = await asyncio.to_thread(eventually, lambda: model.requests)
    await session.aclose()

    assert request[-1] == {"role": "system", "content": "Say something."}


async def test_without_a_working_server_the_agent_runs_as_it_would_alone(broken_url):
    requests = []
    for url in (None, broken_url):
        session, model = await started(url, Receptionist(), wait=0.05)
        await session.run(user_input=REQUEST)
        await session.aclose()
        requests.append(model.requests)

    assert requests[0] == requests[1]
