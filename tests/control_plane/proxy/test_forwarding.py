"""What passes through, each way."""

import json
import socket
import threading

import httpx
import openai
import pytest

from tests.support.chats import BOOKING, SYSTEM, UPSTREAM_KEY, Proxied, booking, notes_in, said, user
from tests.support.model_server import ModelServer, Reply, error, rate_limited

HELLO = [SYSTEM, user("Hello.")]
both_ways = pytest.mark.parametrize("stream", [True, False])


def events(*chunks, end="\n\n"):
    body = "".join(f"data: {json.dumps(chunk)}{end}" for chunk in chunks) + f"data: [DONE]{end}"
    return Reply(body=body.encode(), headers={"Content-Type": "text/event-stream"})


def delta(**fields):
    return {"id": "1", "choices": [{"index": 0, "delta": fields}]}


@both_ways
def test_a_short_call_passes_whole_under_the_upstreams_own_key(proxied, model, stream):
    proxy = proxied()
    options = {"temperature": 0.2, "metadata": {"a": "b"}, "extra_body": {"top_k": 4, "next_year": [1]}}

    assert proxy.say(HELLO, stream=stream, **options) == "Hello."

    [request] = model.requests
    assert request.path == "/v1/chat/completions"
    assert request.json == {
        "model": "gpt-4o-mini",
        "messages": HELLO,
        "stream": stream,
        "temperature": 0.2,
        "metadata": {"a": "b"},
        "top_k": 4,
        "next_year": [1],
    }
    assert request.headers["authorization"] == f"Bearer {UPSTREAM_KEY}"
    assert proxy.url.rpartition("/")[2] not in f"{request.headers}{request.body}"


def test_the_clients_key_is_not_used_for_an_upstream_that_has_none(proxied, model):
    proxied(upstream={"api_key": None}).say(HELLO)

    assert not {"authorization", "x-call-id"} & set(model.requests[0].headers)


@pytest.mark.parametrize(
    ("provider", "extra"),
    [
        ("vapi", {"call": {"id": "own"}, "phoneNumber": {}, "customer": {"number": "+1"}, "metadata": {}}),
        ("elevenlabs", {"elevenlabs_extra_body": {"conversation_id": "own"}, "user_id": "u"}),
    ],
)
def test_a_platforms_own_fields_name_the_call_and_go_no_further(proxied, model, provider, extra):
    proxy = proxied(provider, upstream={"drop_fields": ["clinic"]})
    proxy.say(HELLO, call_id=None, extra_body=extra | {"clinic": "north"})

    assert set(model.requests[0].json) == {"model", "messages", "stream"}
    assert said(proxy.settled(1, "own")) == ["Hello.", "Hello."]


def test_a_marker_in_the_prompt_names_the_call_and_an_unfilled_template_does_not(proxied):
    proxy = proxied("elevenlabs")
    proxy.say([user("[call-id: spoken]")], call_id="{{system__conversation_id}}")
    proxy.say([{"role": "system", "content": "Be brief. [call-id: conv_01]"}, user("Hi.")], call_id=None)

    proxy.settled(1, "conv_01")
    assert len(proxy.agent.calls()) == 1


def test_a_stream_ends_in_done_whatever_accept_says_and_keeps_chunks_without_choices(proxied, server, model):
    chunks = [
        {"prompt_filter_results": []},
        delta(content="Hi"),
        {"choices": [], "usage": {"total_tokens": 3}},
    ]
    model.answer = events(*chunks, end="\r\n\r\n")

    response = server.http.post(
        f"{proxied().url}/v1/chat/completions",
        json={"messages": HELLO, "stream": True},
        headers={"Accept": "application/json"},
    )

    assert response.headers["content-type"].startswith("text/event-stream")
    *sent, done = [event.removeprefix("data: ") for event in response.text.strip().split("\n\n")]
    assert (list(map(json.loads, sent)), done) == (chunks, "[DONE]")


@both_ways
def test_an_upstream_that_ignores_stream_is_converted(proxied, model, stream):
    whole = {"choices": [{"message": {"role": "assistant", "content": "Hi there"}, "finish_reason": "stop"}]}
    in_pieces = events(delta(role="assistant", content="Hi"), delta(role="assistant", content=" there"))
    model.answer = Reply(body=json.dumps(whole).encode()) if stream else in_pieces

    assert proxied().say(HELLO, stream=stream) == "Hi there"


def test_a_whole_reply_comes_back_as_the_upstream_gave_it(proxied, model):
    calls = [BOOKING, BOOKING | {"id": "call_2"}]
    model.answer = Reply("One moment.", tool_calls=calls)
    direct = httpx.post(f"{model.url}/chat/completions", json={"model": "gpt-4o-mini"}, trust_env=False)

    assert proxied().create(HELLO).to_dict() == direct.json()


def test_a_tool_call_in_pieces_is_forwarded_and_logged(proxied, model):
    opening = {"index": 0, "id": "t1", "type": "function", "function": {"name": "book", "arguments": '{"da'}}
    rest = {"index": 0, "function": {"arguments": 'y": "Thursday"}'}}
    model.answer = events(delta(tool_calls=[opening]), delta(tool_calls=[rest]))
    proxy = proxied()

    received = [chunk.choices[0].delta.tool_calls[0].to_dict() for chunk in proxy.create(HELLO, stream=True)]

    assert received == [opening, rest]
    assert proxy.logged("tool.called")[0]["arguments"] == {"day": "Thursday"}


@both_ways
def test_reasoning_reaches_neither_the_client_nor_the_transcript(proxied, model, stream):
    pieces = ["<th", "ink>They seem", " cross.</thi", "nk>\n\nGood ", "morning."]
    model.answer = events(delta(reasoning_content="Hmm."), *(delta(content=piece) for piece in pieces))
    proxy = proxied(
        upstream={"thinking_off": "chat_template_kwargs", "model": "qwen", "extra_body": {"seed": 1}}
    )

    reply = proxy.create(HELLO, stream=stream)
    shown = "".join(chunk.to_json() for chunk in reply) if stream else reply.to_json()

    assert "Hmm" not in shown and "seem" not in shown and "morning" in shown
    assert said(proxy.settled(1))[-1] == "Good morning."
    sent = model.requests[0].json
    assert (sent["chat_template_kwargs"], sent["model"], sent["seed"]) == (
        {"enable_thinking": False},
        "qwen",
        1,
    )


@both_ways
@pytest.mark.parametrize(
    "answer", [rate_limited(7), error(401, f"Bad key {UPSTREAM_KEY}"), error(400), error(503)]
)
def test_an_upstream_error_keeps_its_status(proxied, model, answer, stream):
    model.answer = answer

    with pytest.raises(openai.APIStatusError) as raised:
        proxied().say(HELLO, stream=stream)

    response = raised.value.response
    assert (response.status_code, len(model.requests)) == (answer.status, 1)
    assert response.content == answer.body.replace(UPSTREAM_KEY.encode(), b"[credential]")
    assert response.headers.get("retry-after") == answer.headers.get("Retry-After")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Reply(body=b"<html>Hello</html>"), "empty"),
        (Reply(body=b"data: [1]\n\n"), "not a chat completion"),
        (Reply(status=307, body=b"", headers={"Location": "/elsewhere"}), "redirect"),
        (Reply("Late.", delay=5), "timed out"),
    ],
)
def test_no_usable_answer_is_a_502_that_names_the_cause(proxied, model, answer, cause):
    model.answer = answer

    with pytest.raises(openai.InternalServerError, match=cause) as raised:
        proxied(upstream={"timeout_seconds": 0.5 if answer.delay else 30}).say(HELLO)

    assert (raised.value.status_code, len(model.requests)) == (502, 1)


def test_a_stream_that_breaks_off_ends_in_an_error_and_not_as_if_whole(proxied, model):
    model.answer = Reply("One two three", cut_after=2)
    proxy = proxied()

    with pytest.raises(openai.APIError, match="cut short"):
        proxy.say(HELLO)

    assert proxy.logged("speech", 2)[-1]["interrupted"] is True


def test_a_request_refused_for_our_note_goes_again_as_it_came(proxied, model):
    model.answer = lambda request: error(400, "system must be first") if notes_in(request) else "Fine."
    proxy = proxied()

    assert proxy.say(booking()) == "Fine."

    assert model.requests[-1].messages == booking()
    assert [whisper["status"] for whisper in proxy.settled(1)["whispers"]] == ["failed"]


@pytest.mark.parametrize("has_begun", [True, False])
def test_chunks_pass_as_they_come_and_a_disconnect_cancels_the_upstream(server, has_begun):
    asked, closed = threading.Event(), threading.Event()

    def stall(listener):
        with listener.accept()[0] as connection:
            connection.recv(65536)
            if has_begun:
                connection.sendall(
                    f"HTTP/1.1 200 OK\r\n\r\ndata: {json.dumps(delta(content='Hi'))}\n\n".encode()
                )
            asked.set()
            while connection.recv(65536):
                pass
            closed.set()

    with socket.create_server(("127.0.0.1", 0)) as listener, ModelServer() as unused:
        threading.Thread(target=stall, args=(listener,), daemon=True).start()
        proxy = Proxied(
            server, unused, upstream={"base_url": f"http://127.0.0.1:{listener.getsockname()[1]}"}
        )
        if has_begun:
            with proxy.create(HELLO, stream=True) as stream:
                assert next(stream).choices[0].delta.content == "Hi"
        else:
            url, body = httpx.URL(proxy.url), json.dumps({"messages": HELLO})
            with socket.create_connection((url.host, url.port)) as client:
                head = f"POST {url.path}/chat/completions HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}"
                client.sendall(f"{head}\r\n\r\n{body}".encode())
                assert asked.wait(20)
        assert closed.wait(20)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "invalid JSON"),
        (b"[]", 400, "JSON object"),
        (b'{"messages": "Hi"}', 400, "messages must be a list"),
        (b'{"messages": [{"content": "Hi"}]}', 400, "messages[0]"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(proxied, server, model, body, status, cause):
    response = server.http.post(f"{proxied().url}/chat/completions", content=body)

    assert (response.status_code, model.requests) == (status, [])
    assert cause in response.json()["detail"]


def test_only_the_llm_token_of_an_agent_with_an_upstream_is_served(proxied, server, model):
    proxy = proxied()
    with_webhook_token = proxy.agent.fields["webhook_url"].replace("/hooks/", "/llm/")
    circular = proxied(upstream={"base_url": proxy.url})
    urls = (proxy.url + "x", with_webhook_token, server.agent().fields["llm_url"], circular.url)

    statuses = [
        server.http.post(f"{url}/chat/completions", json={"messages": HELLO}).status_code for url in urls
    ]

    assert (statuses, model.requests) == ([401, 401, 409, 508], [])


def test_a_fallbacks_address_is_guarded_and_its_key_is_kept_secret(proxied, server, model):
    upstream = {"base_url": model.url, "fallback": {"base_url": "http://models.example.com/v1"}}
    refused = server.api.post("/v1/agents", json={"name": "A", "provider": "generic", "upstream": upstream})
    proxy = proxied(upstream={"fallback": {"base_url": model.url, "api_key": "second-key-42"}})

    assert "upstream.fallback.base_url" in refused.json()["detail"]
    assert "second-key-42" not in f"{proxy.agent.fields}{server.sql('SELECT agents::text FROM agents')}"
