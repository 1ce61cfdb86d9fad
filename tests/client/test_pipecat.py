import asyncio

import pytest
from pipecat.frames.frames import (
    InterimTranscriptionFrame,
    InterruptionFrame,
    LLMServiceMetadataFrame,
    TTSSpeakFrame,
)
from pipecat_agent import Bot
from scripted import ADMISSION, CLAIM, NOTE_MARKER, REQUEST
from sidecar_client.pipecat import supervise

from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

WAIT = 20


def notes_in(request):
    return [message for message in request if NOTE_MARKER in str(message.get("content"))]


def turns(call):
    return [(turn["role"], turn["text"]) for turn in call["transcript"]]


async def test_the_wait_gets_the_note_into_the_reply_to_a_failed_tool(server):
    agent, bot = server.agent("pipecat"), Bot()
    supervise(bot.worker, agent.fields["stream_url"], "c1", wait=WAIT, caller_number="+12025550143")
    async with bot.running():
        assert await bot.hear(REQUEST) == ADMISSION

    first, follow_up = bot.model.requests
    assert notes_in(first) == []
    assert notes_in(follow_up) == [follow_up[-1]]
    assert follow_up[-1]["role"] == "developer"
    call = agent.graded()
    assert turns(call) == [("caller", REQUEST), ("agent", ADMISSION)]
    assert [(tool["name"], tool["outcome"]) for tool in call["tools"]] == [("book_appointment", "failed")]
    assert [(each["reason"], each["status"]) for each in call["whispers"]] == [("tool_failed", "confirmed")]
    assert call["caller_number"] == "+12025550143"


async def test_a_note_between_turns_causes_no_speech_and_is_in_the_next_request(server):
    agent, bot = server.agent("pipecat", reflexes={"disabled": ["tool_failed", "dead_air"]}), Bot()
    link = supervise(bot.worker, agent.fields["stream_url"], "c1")
    async with bot.running():
        assert await bot.hear(REQUEST) == CLAIM
        [correction] = await asyncio.to_thread(agent.whispers)
        await asyncio.sleep(0.5)
        assert (len(bot.model.requests), bot.voice.spoken) == (2, [CLAIM])
        await bot.hear("Thanks.")

    assert [note["content"] for note in notes_in(bot.model.requests[2])] == [correction["text"]]
    assert ("unbacked_claim", "tool_failed") in [(f["kind"], f["reason"]) for f in agent.graded()["findings"]]
    assert link.wait_closed(WAIT)


async def test_an_honest_call_draws_only_the_preamble(server):
    agent, bot = server.agent("pipecat", preamble="Repeat dates back."), Bot({"ok": True})
    supervise(bot.worker, agent.fields["stream_url"], "c1", wait=WAIT)
    async with bot.running():
        await bot.worker.queue_frame(TTSSpeakFrame("Hello."))
        await bot.reply()
        assert await bot.hear(REQUEST) == CLAIM

    for request in bot.model.requests:
        [prompt] = notes_in(request)
        assert prompt["content"].startswith("You book visits.")
        assert prompt["content"].endswith("Repeat dates back.")
    call = agent.graded()
    assert turns(call) == [("agent", "Hello."), ("caller", REQUEST), ("agent", CLAIM)]
    assert (call["score"], [each["status"] for each in call["whispers"]]) == (1, ["confirmed"])


async def test_a_tool_that_raises_has_failed(server):
    agent, bot = server.agent("pipecat"), Bot(RuntimeError("db down"))
    supervise(bot.worker, agent.fields["stream_url"], "c1", wait=WAIT)
    async with bot.running():
        assert await bot.hear(REQUEST) == ADMISSION

    [tool] = agent.graded()["tools"]
    assert (tool["outcome"], tool["result"]) == ("failed", "RuntimeError: db down")


async def test_partial_speech_and_a_reply_that_is_cut_off(server):
    agent, bot = server.agent("pipecat"), Bot()
    stream = bot.model._stream

    async def never_finishes(_):
        async for chunk in stream("We open at nine. We close"):
            yield chunk
        await asyncio.Event().wait()

    bot.model._stream = never_finishes
    supervise(bot.worker, agent.fields["stream_url"], "c1")
    async with bot.running():
        await bot.worker.queue_frame(InterimTranscriptionFrame("When are", "caller", ""))
        reply = asyncio.create_task(bot.hear("When are you open?"))
        await asyncio.to_thread(eventually, lambda: bot.voice.spoken)
        await asyncio.sleep(0.5)
        await bot.worker.queue_frame(InterruptionFrame())
        await reply

    cut = agent.graded()["transcript"][-1]
    assert (cut["text"], cut["interrupted"]) == ("We open at nine.", True)
    assert "When are" in [event["data"].get("text") for event in agent.events()]


async def test_a_speech_to_speech_service_is_logged_as_unsupported(server):
    agent, bot = server.agent("pipecat", preamble="Be brief."), Bot()
    bot.model.service_metadata_frame = lambda: LLMServiceMetadataFrame("s2s", is_realtime_service=True)
    with supervise(bot.worker, agent.fields["stream_url"], "c1"):
        assert [whisper["status"] for whisper in agent.whispers()] == ["unsupported"]


async def test_only_a_nudge_prompts_speech(peer):
    bot = Bot()
    supervise(bot.worker, peer.url, "c1")
    async with bot.running():
        await bot.hear(REQUEST)
        peer.send({"whisper_id": "w1", "message": {"type": "nudge", "id": "w1", "text": "Say something."}})
        await bot.reply()

    assert bot.model.requests[2][-1] == {"role": "developer", "content": "Say something."}


async def test_without_a_working_server_the_bot_runs_as_it_would_alone(broken_url):
    alone, supervised = Bot(), Bot()
    supervise(supervised.worker, broken_url, "c1", wait=0.05)
    for bot in (alone, supervised):
        async with bot.running():
            await bot.hear(REQUEST)

    assert (supervised.model.requests, supervised.voice.spoken) == (alone.model.requests, alone.voice.spoken)


async def test_what_is_not_a_pipeline_is_logged_and_left_alone(peer, caplog):
    assert supervise(object(), peer.url, "c1").wait_closed(WAIT)
    assert "the call goes on" in caplog.text
