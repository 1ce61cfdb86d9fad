import asyncio
import socket
import subprocess
import sys
import threading

import pytest
from pydantic import BaseModel

from inference.breaker import FAILURES_TO_OPEN
from inference.endpoint import Endpoint
from inference.models import ModelFailure, Models
from tests.support.model_server import ModelServer, Reply, error, garbage, hang, rate_limited, refusal

MESSAGES = [{"role": "system", "content": "Judge the call."}, {"role": "user", "content": "Hello?"}]
FINE = {"title": "fine", "note": None}


class Ruling(BaseModel):
    title: str
    note: str | None = None


@pytest.fixture
def model():
    with ModelServer(FINE) as running:
        yield running


@pytest.fixture
async def connect():
    opened = []

    async def connect(**endpoints):
        opened.append(Models(endpoints))
        await opened[-1].warm()
        return opened[-1]

    yield connect
    for each in opened:
        await each.close()


@pytest.fixture
async def models(model, connect):
    endpoint = Endpoint("gpt-4o-mini", model.url)
    return await connect(oracle=endpoint, judge=endpoint)


def ask(models, role="oracle", deadline=20):
    return models.ask(role, MESSAGES, Ruling, deadline=deadline)


async def failure(models, **options):
    with pytest.raises(ModelFailure) as raised:
        await ask(models, **options)
    return raised.value


async def test_an_answer_is_asked_for_by_strict_schema_and_comes_priced(model, models):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
    model.script(Reply(FINE, usage=usage))
    answer = await ask(models)
    assert answer.value == Ruling(title="fine")
    assert answer.usage.cost == pytest.approx((600 * 0.15 + 400 * 0.075 + 100 * 0.6) / 1e6)
    assert (answer.usage.role, answer.usage.estimated) == ("oracle", False)
    [request] = model.requests
    schema = request.json["response_format"]["json_schema"]["schema"]
    assert list(schema["properties"]) == schema["required"] == ["title", "note"]
    assert request.messages[0]["content"].startswith("Judge the call.")
    assert '"required"' in request.messages[0]["content"]
    assert request.messages[1:] == MESSAGES[1:]


async def test_tokens_are_estimated_where_none_are_given_and_hidden_reasoning_is_counted(model, models):
    hidden = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 100}
    model.script(Reply(FINE, usage=None), Reply(FINE, usage=hidden))
    usage = (await ask(models)).usage
    assert usage.estimated
    assert usage.input_tokens == pytest.approx(len(model.requests[0].prompt) / 4, abs=1)
    assert (await ask(models)).usage.output_tokens == 90


async def test_an_unknown_price_is_not_zero(model, connect):
    assert (await ask(await connect(oracle=Endpoint("home-made", model.url)))).usage.cost is None


async def test_only_an_endpoints_own_key_is_sent(model, connect, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Team: ambient")
    models = await connect(oracle=Endpoint("a", model.url), judge=Endpoint("b", model.url, "judge-key"))
    await ask(models)
    await ask(models, "judge")
    assert [each.headers.get("authorization") for each in model.requests] == [None, "Bearer judge-key"]
    assert "ambient" not in repr(model.requests)


async def test_a_redirect_is_not_followed(model, models):
    with ModelServer(FINE) as elsewhere:
        model.script(error(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
        assert (await failure(models)).kind == "error"
        assert elsewhere.requests == []


async def test_a_cause_is_fit_to_store(model, connect):
    model.script(error(401, "Bad key sk-secret\x00 for\n4111 1111 1111 1111" + " and so on" * 500))
    cause = str(await failure(await connect(oracle=Endpoint("a", model.url, "sk-secret"))))
    assert cause.startswith("HTTP 401: Bad key [key] for ")
    assert "4111 1111" not in cause
    assert len(cause) <= 300


async def test_options_are_added_and_null_removes_a_parameter(model, connect):
    options = {"reasoning_effort": "low", "temperature": None, "max_completion_tokens": 4000}
    await ask(await connect(oracle=Endpoint("a", model.url, options=options)))
    assert model.requests[0].json["reasoning_effort"] == "low"
    assert model.requests[0].json["max_completion_tokens"] == 4000
    assert not {"temperature", "max_tokens"} & model.requests[0].json.keys()


def fussy(request):
    body = request.json
    if "max_tokens" in body:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in body:
        return error(400, "Unsupported value.", param="temperature")
    if body["messages"][0]["role"] == "system":
        return error(500, "System role not supported")
    return error(422, "Invalid request.") if "response_format" in body else FINE


async def test_what_an_endpoint_refuses_is_dropped_and_remembered(model, models):
    model.answer = fussy
    await ask(models)
    model.requests.clear()
    assert (await ask(models)).value.title == "fine"
    [request] = model.requests
    assert request.json["max_completion_tokens"] == 800
    [message] = request.messages
    assert message["content"].startswith("Judge the call.")
    assert message["content"].endswith("Hello?")


async def test_a_refusal_that_no_fallback_cures_teaches_nothing(model, models):
    model.script(*[error(400, "No.")] * 3, error(400, "The maximum context length is 8 tokens."))
    await failure(models)
    await failure(models)
    await ask(models)
    formats = [each.json.get("response_format", {}).get("type") for each in model.requests]
    assert formats == ["json_schema", "json_object", None, "json_schema", "json_schema"]


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (error(500), "error", "HTTP 500"),
        (rate_limited(), "rate_limited", "HTTP 429"),
        (refusal(), "refused", "declined"),
        (Reply("", finish_reason="content_filter"), "refused", "declined"),
        (garbage(), "garbage", "no JSON object"),
        (Reply(None), "garbage", "no JSON object"),
        (Reply({"title": 3}), "garbage", "title"),
        (Reply('{"title": "fi', finish_reason="length"), "garbage", "token limit"),
        (Reply(body=b"<html>Welcome</html>"), "garbage", "not a chat completion"),
        (Reply(body=b'{"choices": []}'), "garbage", "not a chat completion"),
        (Reply("x" * 2**21), "error", "larger than"),
    ],
)
async def test_each_failure_has_its_kind_and_is_not_retried(model, models, reply, kind, cause):
    model.script(reply)
    failed = await failure(models)
    assert (failed.kind, failed.usage.role, len(model.requests)) == (kind, "oracle", 1)
    assert cause in str(failed)


async def test_a_closed_port_and_a_missing_role_are_failures(connect):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        models = await connect(oracle=Endpoint("a", f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"))
        assert "no answer from 127.0.0.1" in str(await failure(models))
    assert (await failure(models, role="critic")).usage is None


async def test_one_deadline_covers_a_hang_and_all_the_fallbacks(model, models):
    model.script(hang())
    failed = await failure(models, deadline=0.3)
    assert (failed.kind, failed.usage.estimated, failed.usage.cost > 0) == ("timeout", True, True)
    slow_refusal = Reply(status=400, body=b"No.", delay=0.2)
    model.script(slow_refusal, slow_refusal, Reply(FINE, delay=0.2))
    assert (await failure(models, deadline=0.5)).kind == "timeout"


async def test_a_failing_endpoint_is_left_alone_by_that_role(model, models):
    model.script(*[error(503)] * FAILURES_TO_OPEN)
    for _ in range(FAILURES_TO_OPEN):
        assert (await failure(models)).kind == "error"
    failed = await failure(models)
    assert (failed.kind, failed.usage, len(model.requests)) == ("circuit_open", None, FAILURES_TO_OPEN)
    assert (await ask(models, "judge")).value.title == "fine"


async def test_retry_after_is_obeyed(model, models):
    model.script(rate_limited(retry_after=30))
    assert [(await failure(models)).kind for _ in range(2)] == ["rate_limited", "circuit_open"]


@pytest.mark.parametrize("reply", [refusal(), garbage(), error(400, "Stopped by the content filter.")])
async def test_what_one_caller_can_provoke_does_not_take_the_model_from_others(model, models, reply):
    model.script(*[reply] * (FAILURES_TO_OPEN + 1))
    for _ in range(FAILURES_TO_OPEN + 1):
        await failure(models)
    assert (await ask(models)).value.title == "fine"


async def test_questions_do_not_wait_for_each_other(model, models):
    gate = threading.Event()
    model.answer = Reply(FINE, gate=gate)
    asked = asyncio.gather(*(ask(models) for _ in range(20)))
    await asyncio.to_thread(model.wait_for, 20)
    gate.set()
    assert len(await asked) == 20


def test_the_sdk_is_not_loaded_until_a_model_is_asked():
    script = (
        "import sys; from control_plane.settings import Settings; import control_plane.web.app;"
        "Settings(model='a', model_api_key='k').models(); sys.exit('openai' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
