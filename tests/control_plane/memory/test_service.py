import asyncio
import threading
import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from control_plane.agents.agent import Agent
from control_plane.agents.definition import Definition
from control_plane.memory import service as module
from control_plane.memory.service import MemoryService
from tests.support.long_calls import WordEncoder, assistant, long_call, sent_text, user

CALL = long_call("My locker code is 5520.", question="What is my locker code?")


def agent_with(**memory):
    definition = Definition(
        name="a", provider="generic", upstream={"base_url": "https://x.test"}, memory=memory
    )
    return Agent(uuid4(), uuid4(), 1, datetime.now(UTC), definition, {})


AGENT = agent_with(max_tokens=250)


@pytest.fixture
def make():
    made = []
    yield lambda *arguments, **options: made.append(MemoryService(*arguments, **options)) or made[-1]
    for each in made:
        each.close()


async def until_semantic(service):
    async with asyncio.timeout(20):
        while (await service.assemble(AGENT, "c", CALL)).record.matching != "semantic":  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_the_model_loads_once_when_needed_and_no_request_waits_for_it(make, monkeypatch):
    loads, may_finish = [], threading.Event()

    def load(model):
        loads.append(model)
        may_finish.wait(20)
        return WordEncoder()

    monkeypatch.setattr(module, "load_encoder", load)
    service = make("some/model")
    service.tend([agent_with(), agent_with(mode="off", max_tokens=9)])
    await service.assemble(agent_with(), "c", CALL)
    assert loads == []

    service.tend([AGENT])
    prompt = await service.assemble(AGENT, "c", CALL)
    assert prompt.record.matching == "lexical" and "5520" in sent_text(prompt)

    may_finish.set()
    await until_semantic(service)
    assert loads == ["some/model"]


async def test_without_its_model_it_works_and_says_why(make, tmp_path, caplog):
    service = make(str(tmp_path / "gone"))

    prompt = await service.assemble(AGENT, "c", CALL)

    assert prompt.record.matching == "lexical"
    async with asyncio.timeout(20):
        while "no such folder" not in caplog.text:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_a_cold_history_is_embedded_in_the_background(make):
    service = make("none", patience=0)
    service.encoder = WordEncoder(delay=0.001)

    assert (await service.assemble(AGENT, "c", CALL)).record.matching == "partial"
    await until_semantic(service)


async def test_background_embedding_lets_the_request_leave_first(make):
    service = make("none", patience=0)
    service.encoder = encoder = WordEncoder()

    await service.assemble(AGENT, "c", CALL)
    encoded = len(encoder.encoded)
    time.sleep(0.05)  # noqa: ASYNC251 - the loop is busy sending the request

    assert len(encoder.encoded) == encoded
    await until_semantic(service)


@pytest.mark.parametrize("call_id", [None, "the same id"])
async def test_calls_that_begin_alike_never_mix(make, call_id):
    service = make("none")
    calls = {code: long_call(f"My locker code is {code}.", question="My code?") for code in ("1111", "2222")}

    prompts = await asyncio.gather(*(service.assemble(AGENT, call_id, calls[code]) for code in [*calls] * 5))

    for code, prompt in zip([*calls] * 5, prompts, strict=True):
        assert [each for each in calls if each in sent_text(prompt)] == [code]


async def test_a_call_with_no_id_keeps_one_cache(make):
    service, messages = make("none"), CALL
    for turn in range(5):
        messages = [*messages, assistant("Yes."), user(f"Question {turn}?")]
        await service.assemble(AGENT, None, messages)

    assert len(service) == 1


async def test_caches_are_freed_when_told_when_idle_and_when_too_large(make, monkeypatch):
    service = make("none")
    for call_id in "abc":
        await service.assemble(AGENT, call_id, CALL)

    service.forget(AGENT, "a")
    service.tend([])
    assert len(service) == 2

    monkeypatch.setattr(module, "MOST_CHARACTERS", 1.5 * sum(len(each["content"]) for each in CALL))
    await service.assemble(AGENT, "d", CALL)
    assert len(service) == 1

    monkeypatch.setattr(module, "IDLE_SECONDS", -1)
    service.tend([])
    assert len(service) == 0
