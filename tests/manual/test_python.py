"""The pages' Python, on real SDKs and frameworks. These load slowly, so each test imports its own."""

import asyncio
import json
import textwrap
from contextlib import asynccontextmanager
from importlib import import_module
from types import SimpleNamespace

import pytest
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from tests.manual.pages import ROOT, shown_on, shows
from tests.manual.reader import execute
from tests.support.calls import FAILURE, caller, delivery, ended
from tests.support.chats import assistant, user
from tests.support.model_server import ModelServer
from tests.support.server import API_KEY

pytestmark = pytest.mark.slow

WORDS = "Please book me a cleaning on Thursday."
HEARD_BY_OPENAI = {
    "type": "conversation.item.input_audio_transcription.completed",
    "item_id": "i1",
    "transcript": WORDS,
}


@asynccontextmanager
async def vendor_saying(frame):
    async def speak(socket):
        await socket.send(json.dumps(frame))
        await socket.wait_closed()

    async with serve(speak, "127.0.0.1", 0) as vendor:
        yield f"ws://127.0.0.1:{vendor.sockets[0].getsockname()[1]}"


def given(agent, /, **names):
    return {"stream_url": agent.fields["stream_url"], "call_id": "c1", **names}


async def assert_heard(agent):
    call = await asyncio.to_thread(agent.graded)
    assert call["transcript"][0]["text"] == WORDS
    return call


@pytest.fixture
def scripted(monkeypatch):
    """Imports one of the client's examples, for its scripted agent."""
    monkeypatch.syspath_prepend(ROOT / "examples" / "client")
    return import_module


@shown_on("client.md", "platforms/openai_realtime.md", words="realtime.connect")
async def test_a_tee_on_openais_sdk(server, example):
    from openai import AsyncOpenAI

    agent = server.agent("openai_realtime")
    async with vendor_saying(HEARD_BY_OPENAI) as url:
        client = AsyncOpenAI(api_key="unused", websocket_base_url=url)
        await execute(
            example.text + "    await connection.recv()", given(agent, client=client, openai=client)
        )
    await assert_heard(agent)


@shown_on("platforms/grok.md", "platforms/inworld.md", words="tee(socket")
async def test_a_tee_on_a_plain_socket(server, example):
    agent = server.agent(example.page.stem)
    async with vendor_saying(HEARD_BY_OPENAI) as url, connect(url) as socket:
        await execute(example.text + "await socket.recv()", given(agent, socket=socket))
    await assert_heard(agent)


@shows("platforms/deepgram_agent.md", example="tee(")
async def test_a_tee_on_deepgrams_sdk(server, example):
    from deepgram import AsyncDeepgramClient, DeepgramClientEnvironment

    agent = server.agent("deepgram_agent")
    async with vendor_saying({"type": "ConversationText", "role": "user", "content": WORDS}) as url:
        loopback = DeepgramClientEnvironment(base=url, production=url, agent=url, agent_rest=url)
        client = AsyncDeepgramClient(api_key="unused", environment=loopback)
        await execute(example.text + "    await connection.recv()", given(agent, client=client))
    await assert_heard(agent)


@shows("platforms/gemini_live.md", linking="with Link(", with_the_sdk="live.connect")
async def test_a_tee_on_geminis_socket_and_sdk(server, linking, with_the_sdk):
    from google.genai import Client
    from google.genai.live import AsyncSession

    heard = {"serverContent": {"inputTranscription": {"text": WORDS}, "turnComplete": True}}
    agent = server.agent("gemini_live")
    async with vendor_saying(heard) as url, connect(url) as socket:
        await execute(linking.text + "    await socket.recv()", given(agent, socket=socket))
    await assert_heard(agent)

    @asynccontextmanager
    async def session(model, config):
        """The SDK's own `connect` insists on TLS."""
        async with vendor_saying(heard) as url, connect(url) as socket:
            yield AsyncSession(api_client=Client(api_key="unused")._api_client, websocket=socket)

    agent = server.agent("gemini_live")
    within = textwrap.indent(with_the_sdk.text + "    await anext(session.receive())", "    ")
    client = SimpleNamespace(aio=SimpleNamespace(live=SimpleNamespace(connect=session)))
    names = given(agent, client=client, model="gemini-2.5-flash", config=None)
    await execute(linking.replacing({"    tee_into(link, socket)": within}), names)
    await assert_heard(agent)


@shows("client.md", example="with Transcription(")
async def test_raw_speech_to_text(server, example):
    agent = server.agent("stt")
    message = {"type": "TurnInfo", "event": "EndOfTurn", "turn_index": 0, "transcript": WORDS}
    names = given(agent, notes=[], message=message, arguments={}, result=FAILURE, reply="You're booked.")
    await execute(example.text, names)
    assert (await assert_heard(agent))["needs_call_back"]


@shows("client.md", example="with Link(")
async def test_any_other_source(server, example):
    agent = server.agent()
    await execute(example.text, given(agent, forward=print, frame=caller(WORDS, turn_id="t1")))
    await assert_heard(agent)


@shows("client.md", example="create_agent")
async def test_the_rest_client(server, example):
    """A new agent has no calls, so the loop is run again for one that has."""
    source = example.replacing({"http://127.0.0.1:8700": server.url})
    assert (await execute(source, {"api_key": API_KEY}))["agent"]["provider"] == "livekit"

    agent = server.agent()
    agent.send(delivery(caller(WORDS), ended()))
    await execute(source.replace('agent["id"]', repr(agent.id)), {"api_key": API_KEY})
    assert "outcome.posted" in [event["type"] for event in agent.events()]


@shows("platforms/livekit.md", example="supervise(")
async def test_livekit(server, scripted, example):
    from livekit.agents import NOT_GIVEN

    stage, agent = scripted("livekit_agent"), server.agent("livekit")
    session = stage.offline_session(stage.ScriptedModel())
    context = SimpleNamespace(job=SimpleNamespace(id="job-1"), room=NOT_GIVEN)
    await execute(example.text, given(agent, session=session, ctx=context, agent=stage.Receptionist()))
    await session.run(user_input=WORDS)
    await session.aclose()
    assert (await assert_heard(agent))["tools"]


@shows("platforms/pipecat.md", example="supervise(")
async def test_pipecat(server, scripted, monkeypatch, example):
    stage, agent = scripted("pipecat_agent"), server.agent("pipecat")
    names = given(agent, PipelineWorker=stage.PipelineWorker)
    monkeypatch.setattr(stage, "PipelineWorker", lambda pipeline, **_: names.update(pipeline=pipeline))
    bot = stage.Bot()
    bot.worker = (await execute(example.text, names))["worker"]
    async with bot.running():
        await bot.hear(WORDS)
    assert (await assert_heard(agent))["tools"]


@shows("proxy.md", creating="/v1/agents", asking="OpenAI(")
@shows("memory.md", excerpts="Earlier in this call")
async def test_the_proxy_and_its_excerpts(reader, creating, asking, excerpts):
    messages = []
    said = {
        3: "Just kiwi.",
        16: "My locker code is 5520.",
        52: "Sorry, I misread it, the locker code is 7194.",
    }
    for turn in range(1, 90):
        messages += [user(said.get(turn, f"We walked {turn} miles by the river, and it rained."))]
        messages += [assistant("Do you have any allergies?" if turn == 2 else "That sounds pleasant.")]
    messages += [user("What is my locker code?")]

    with ModelServer() as upstream:
        agent = json.loads(reader.run(creating, {"https://api.openai.com/v1": upstream.url}))
        reader.server.api.patch(f"/v1/agents/{agent['id']}", json={"proxy": {"deadline_ms": 10_000}})
        await execute(asking.text, {"llm_url": agent["llm_url"], "call_id": "c1", "messages": messages})
        [request] = upstream.wait_for(1)
    assert request.headers["authorization"] == "Bearer sk-..."
    assert set(excerpts.text.splitlines()) <= set(request.prompt.splitlines())
