import openai
import pytest

from tests.support.chats import said, user
from tests.support.model_server import ModelServer, Reply, error, hang

HELLO = [user("Hello.")]


@pytest.fixture
def second():
    with ModelServer("From the fallback.") as running:
        yield running


@pytest.mark.parametrize("stream", [True, False])
def test_copies_race_a_slow_request_and_every_one_is_counted(proxied, model, stream):
    model.script(hang(), hang(), "Third time.")
    proxy = proxied(proxy={"hedge": {"after_ms": 300, "copies": 2}})

    assert proxy.say(HELLO, stream=stream) == "Third time."

    used = [event["usage"] for event in proxy.logged("model.used", 3)]
    assert len(used) == len(model.requests) == 3
    assert all(usage["role"] == "talker" and usage["cost"] > 0 for usage in used)
    assert said(proxy.agent.call()) == ["Hello.", "Third time."]


def test_a_prompt_answer_is_not_hedged_and_its_own_count_is_used(proxied, model):
    proxy = proxied(proxy={"hedge": {"after_ms": 20_000}})
    proxy.say(HELLO, stream_options={"include_usage": True})

    [used] = proxy.logged("model.used")
    assert (used["usage"]["input_tokens"], "estimated" in used["usage"], len(model.requests)) == (
        100,
        False,
        1,
    )


def test_reasoning_is_no_first_token(proxied, model, second):
    model.answer = Reply(chunks=["<think>Hmm", "</think>Late."], pause=30)
    fallback = {"base_url": second.url, "api_key": "second-key", "model": "small"}
    proxy = proxied(upstream={"fallback": fallback}, proxy={"hedge": {"after_ms": 100}})

    assert proxy.say(HELLO) == "From the fallback."
    assert (second.requests[0].model, second.requests[0].headers["authorization"]) == (
        "small",
        "Bearer second-key",
    )


def test_the_first_request_still_wins_if_its_copy_fails(proxied, model, second):
    model.answer, second.answer = Reply("Slow.", delay=0.4), error(500)

    assert (
        proxied(upstream={"fallback": {"base_url": second.url}}, proxy={"hedge": {"after_ms": 20}}).say(HELLO)
        == "Slow."
    )
    assert len(second.requests) == 1


def test_a_fallback_takes_over_from_an_outage_but_not_from_a_bad_request(proxied, model, second):
    model.script(error(503), error(404), error(429))
    proxy = proxied(upstream={"fallback": {"base_url": second.url}})

    assert proxy.say(HELLO) == "From the fallback."
    with pytest.raises(openai.NotFoundError):
        proxy.say(HELLO)
    second.answer = error(500)
    with pytest.raises(openai.RateLimitError):
        proxy.say(HELLO)

    assert len(second.requests) == 2 and "authorization" not in second.requests[0].headers
    assert len(proxy.logged("model.used")) == 1
