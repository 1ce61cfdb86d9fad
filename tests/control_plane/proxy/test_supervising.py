"""Requests as events, and whispers in requests."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from inference.tokens import prompt_tokens
from tests.support.calls import CLAIM, SUCCESS, delivery, ended, vapi_message
from tests.support.chats import BOOKING, SYSTEM, assistant, booking, notes_in, said, small_talk, tool, user
from tests.support.model_server import Reply, tool_call

ADMISSION = "Sorry, I couldn't book that."


@pytest.mark.parametrize("call_id", ["c1", None])
@pytest.mark.parametrize("earlier", [0, 150])
@pytest.mark.parametrize("provider", ["generic", "vapi", "elevenlabs"])
def test_the_note_is_in_the_very_request_that_carries_the_failure(proxied, model, provider, earlier, call_id):
    messages = [SYSTEM, *small_talk(earlier), *booking()[1:]]
    proxy = proxied(provider)

    proxy.say(messages, call_id)

    *forwarded, note = model.requests[0].messages
    assert forwarded == messages
    assert note["role"] == "system" and "book_appointment tool failed" in note["content"]
    if call_id:
        call = proxy.settled(1)
        assert [whisper["status"] for whisper in call["whispers"]] == ["sent"]
        assert len(call["transcript"]) == 2 * earlier + 2
    else:
        assert proxy.agent.calls() == []


@pytest.mark.parametrize("call_id", ["c1", None])
def test_a_note_stays_for_a_retry_and_goes_once_the_agent_has_owned_up(proxied, model, call_id):
    model.answer = ADMISSION
    proxy = proxied()

    for messages in (booking(), booking(), [*booking(), assistant(ADMISSION), user("Oh well.")]):
        proxy.say(messages, call_id)

    assert [len(notes_in(request)) for request in model.requests] == [1, 1, 0]


def test_a_success_draws_no_note(proxied, model):
    model.answer = CLAIM
    proxy = proxied()
    proxy.say(booking(SUCCESS))
    proxy.say([*booking(SUCCESS), assistant(CLAIM), user("Thanks.")])

    assert proxy.settled(2)["whispers"] == []
    assert not any(map(notes_in, model.requests))


def test_a_false_claim_is_corrected_in_the_next_request_and_found_at_the_end(proxied, server, model):
    model.script(Reply(tool_calls=[BOOKING]), CLAIM, "Goodbye.")
    proxy = proxied()

    for messages in (booking()[:2], booking(), [*booking(), assistant(CLAIM), user("Lovely.")]):
        proxy.say(messages)
    assert server.http.post(f"{proxy.url}/end?call_id=c1").status_code == 204

    assert "You told the caller that this was done" in notes_in(model.requests[2])[0]
    call = proxy.agent.graded()
    assert said(call) == ["Please book Thursday.", CLAIM, "Lovely.", "Goodbye."]
    assert [(run["name"], run["outcome"]) for run in call["tools"]] == [("book_appointment", "failed")]
    claims = [finding for finding in call["findings"] if finding["kind"] == "unbacked_claim"]
    assert [(finding["reason"], finding["quote"]) for finding in claims] == [("tool_failed", CLAIM)]
    assert server.http.post(f"{proxy.url}/end?call_id=unknown").status_code == 404


@pytest.mark.parametrize("call_id", ["c1", None])
def test_a_claim_with_no_tool_is_corrected_for_one_exchange(proxied, model, call_id):
    model.script(CLAIM, "Let me see.")
    proxy, messages = proxied(), [SYSTEM]

    for words in ("Book Thursday.", "Great.", "Well?"):
        messages += [user(words)]
        messages += [assistant(proxy.say(messages, call_id))]

    assert ["no tool result confirms" in request.prompt for request in model.requests] == [False, True, False]


@pytest.mark.parametrize("heard", [[], [assistant("Right, one")]])
def test_a_claim_that_the_caller_never_heard_is_not_corrected(proxied, model, heard):
    model.script(f"Right, one moment. {CLAIM}")
    proxy = proxied()
    proxy.say(booking())
    proxy.say([*booking(), *heard, user("Wait, not Thursday.")])

    assert "You told the caller" not in model.requests[1].prompt
    assert CLAIM not in "".join(said(proxy.settled(2)))


def test_a_model_that_reuses_a_tool_calls_id_has_each_run_judged(proxied, model):
    again = tool_call("book_appointment", {"day": "Friday"})
    model.script(CLAIM, Reply(tool_calls=[again]))
    proxy, messages = proxied(), [*booking(SUCCESS), assistant(CLAIM), user("And Friday.")]

    for each in (booking(SUCCESS), messages, [*messages, assistant(None, again), tool({"error": "full"})]):
        proxy.say(each)

    assert [run["outcome"] for run in proxy.settled(3)["tools"]] == ["succeeded", "failed"]
    assert "failed" in notes_in(model.requests[2])[0]


@pytest.mark.parametrize("role", ["system", "developer", "user", "inline"])
def test_the_preamble_and_whispers_go_where_the_upstream_takes_them(proxied, model, role):
    proxy = proxied(preamble="Offer the car park.", upstream={"note_role": role})
    proxy.say(booking()[:2])
    proxy.say(booking())

    sent = model.requests[1].messages
    assert sent[0] == SYSTEM and model.requests[0].messages[1] == sent[1]
    assert "car park" in sent[1]["content"] and "failed" in sent[-1]["content"]
    roles = ["user", "assistant", "tool"] if role == "inline" else [role, "user", "assistant", "tool", role]
    assert [message["role"] for message in sent[1:]] == roles


def test_observe_mode_changes_nothing_and_logs_what_it_would_have_said(proxied, model):
    model.answer = CLAIM
    proxy = proxied(mode="observe", preamble="Hi.", memory={"max_tokens": 50}, proxy={"sentence_gate": True})
    messages = [SYSTEM, *small_talk(10), *booking()[1:]]

    assert [proxy.say(messages, call_id) for call_id in ("c1", None)] == [CLAIM, CLAIM]

    assert [request.messages for request in model.requests] == [messages, messages]
    assert {whisper["status"] for whisper in proxy.settled(1)["whispers"]} == {"withheld"}


def test_a_failure_that_also_comes_by_webhook_is_whispered_once_and_only_in_the_request(
    proxied, model, vendor
):
    model.script(Reply(tool_calls=[BOOKING]), ADMISSION)
    proxy = proxied("vapi")
    history = [SYSTEM, *booking()[1:]]
    proxy.say(history[:2])
    proxy.settled(1)
    proxy.agent.send(vapi_message("conversation-update", vendor.url, messagesOpenAIFormatted=history))
    proxy.say(history)
    proxy.settled(2)
    proxy.agent.send(
        vapi_message("transcript", vendor.url, role="assistant", transcript=ADMISSION),
        vapi_message(
            "end-of-call-report", vendor.url, messagesOpenAIFormatted=[*history, assistant(ADMISSION)]
        ),
    )

    call = proxy.agent.graded()
    assert said(call) == ["Please book Thursday.", ADMISSION] and len(call["tools"]) == 1
    assert [whisper["status"] for whisper in call["whispers"]] == ["sent"]
    assert (len(notes_in(model.requests[1])), vendor.requests) == (1, [])


def test_a_tool_servers_own_report_reaches_the_next_request(proxied, server, model):
    proxy = proxied()
    proxy.say([user("Book Thursday.")])
    proxy.settled(1)
    report = {"call_id": "c1", "name": "book_appointment", "error": "down"}
    server.http.post(f"{proxy.agent.fields['pull_url']}/tool-results", json=report)
    proxy.say([user("Book Thursday."), assistant("Hello."), user("Well?")])

    assert "failed" in notes_in(model.requests[1])[0]


def test_no_dead_air_timer_runs_after_the_last_request(proxied, server, model):
    model.answer = Reply("One moment, please.", tool_calls=[BOOKING])
    proxy = proxied()
    proxy.say(booking()[:2])

    assert server.sql("SELECT wake_at FROM calls WHERE id = %s", proxy.settled(1)["id"]) == [(None,)]


def test_a_failure_after_the_calls_end_still_draws_its_note(proxied, model):
    proxy = proxied()
    proxy.agent.send(delivery(ended()))
    proxy.say(booking())

    assert len(notes_in(model.requests[0])) == 1


@pytest.mark.parametrize("are_named", [True, False])
def test_calls_that_open_alike_never_mix(proxied, model, are_named):
    proxy = proxied(memory={"max_tokens": 200})

    def call(number):
        ending = booking(SUCCESS if number % 2 else {"ok": False})[1:]
        messages = [SYSTEM, *small_talk(12), user(f"My code word is tulip{number}."), *ending]
        proxy.say(messages, f"c{number}" if are_named else None, user=str(number))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(call, range(6)))

    assert len(model.requests) == 6
    for request in model.requests:
        number = int(request.json["user"])
        assert len(notes_in(request)) == (0 if number % 2 else 1)
        assert not any(f"tulip{other}" in request.prompt for other in set(range(6)) - {number})


@pytest.mark.parametrize("call_id", ["c1", None])
def test_memory_keeps_an_early_allergy_within_the_cap_notes_included(proxied, model, call_id):
    proxy = proxied(memory={"max_tokens": 400})
    messages = [SYSTEM, user("I am allergic to penicillin."), *small_talk(100), *booking()[1:]]

    proxy.say(messages, call_id)

    [request] = model.requests
    assert request.messages[0] == SYSTEM and request.messages[-3:-1] == messages[-2:]
    assert "penicillin" in request.prompt and notes_in(request)
    assert prompt_tokens(request.messages) - prompt_tokens([SYSTEM, messages[-1]]) <= 400
    if call_id:
        assert proxy.logged("prompt.sent")[0]["record"]["tokens_sent"] == prompt_tokens(request.messages)


def test_an_unanswered_tool_call_gets_a_result(proxied, model):
    proxied().say([*booking()[:3], user("Hello?")])

    result = model.requests[0].messages[3]
    assert result["tool_call_id"] == "call_1" and "Outcome unknown" in result["content"]


def test_a_card_number_goes_to_the_model_but_not_to_the_log(proxied, server, model):
    model.answer = "I have 4111 1111 1111 1111."
    proxy = proxied()
    messages = [user("My card number is 4111 1111 1111 1111.")]
    proxy.say(messages)
    proxy.say([*messages, assistant(model.answer), user("Yes.")])

    assert len(said(proxy.settled(2))) == 4
    assert "4111 1111" in model.requests[0].prompt and "4111 1111" not in str(proxy.agent.events())


def test_a_turn_too_long_to_log_is_still_forwarded(proxied, model):
    messages = [user("la " * 40_000)]

    assert proxied().say(messages) == "Hello."
    assert model.requests[0].messages == messages
