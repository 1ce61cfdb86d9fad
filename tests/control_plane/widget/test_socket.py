import json
from contextlib import suppress

import pytest
from websockets import ConnectionClosed

from tests.support.model_server import Reply, error, hang, tool_call
from tests.support.server import Server
from tests.support.speech_server import KEY
from tests.support.widget import GREETING, ORIGIN, greeted, turns_of, visit, widget_agent

pytestmark = pytest.mark.slow


def first_frame(server, token, **how):
    with visit(server, token, **how) as visitor:
        return visitor.next()


def test_a_typed_conversation_is_logged_masked_and_graded(deployed, model):
    agent = widget_agent(deployed)
    with greeted(agent) as visitor:
        assert visitor.frames[0]["title"] == "Riverside Dental"
        assert visitor.ask("My card is 4111 1111 1111 1111\0") == "Of course."

    turns = turns_of(agent)
    assert [role for role, _ in turns[-3:]] == ["agent", "caller", "agent"]
    assert GREETING in turns[-3][1]
    assert "4111 1111" not in (stored := deployed.stored_text())
    assert "203.0.113.1" not in stored


def test_the_snippet_is_stable_and_belongs_to_the_account(deployed):
    agent = widget_agent(deployed)
    token, path = agent.embedding["token"], f"/v1/agents/{agent.id}/widget"
    assert deployed.api.get(path).json()["snippet"] == (
        f'<script src="{deployed.url}/widget.js" data-token="{token}" async></script>'
    )
    for each in (path, "/v1/calls"):
        assert deployed.client(token).get(each).status_code == 401
    assert deployed.api.get(f"/v1/agents/{deployed.agent().id}/widget").status_code == 409
    deployed.api.patch(f"/v1/agents/{agent.id}", json={"widget": {"origins": []}})
    assert "widget.origins" in deployed.api.get(path).json()["detail"]


def test_the_script_can_be_cached(deployed):
    script = deployed.http.get("/widget.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert (
        deployed.http.get("/widget.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    )


@pytest.mark.parametrize("origin", [None, "null", "http://clinic.example", f"{ORIGIN}.other.example"])
def test_another_origin_starts_nothing(deployed, origin):
    agent = widget_agent(deployed)
    refusal = first_frame(deployed, agent.embedding["token"], origin=origin)
    assert (refusal["reason"], "widget.origins" in refusal["detail"]) == ("not_allowed", True)
    assert agent.calls() == []


def test_a_rotated_token_and_a_deleted_agent_stop_at_once(deployed, model):
    agent = widget_agent(deployed)
    with greeted(agent) as visitor:
        token = deployed.api.post(f"/v1/agents/{agent.id}/widget/rotate").json()["token"]
        visitor.send("text", text="Hello?")
        assert visitor.next()["reason"] == "not_allowed"
    for old in (agent.embedding["token"], "%00"):
        assert first_frame(deployed, old)["reason"] == "not_allowed"
    assert first_frame(deployed, token)["type"] == "ready"
    deployed.api.delete(f"/v1/agents/{agent.id}")
    assert first_frame(deployed, token)["reason"] == "not_allowed"


def test_one_visitor_cannot_use_up_the_conversations_of_all(deployed):
    limits = {"visitor_conversations_per_hour": 1, "agent_conversations_per_hour": 2}
    token = widget_agent(deployed, limits=limits).embedding["token"]

    def outcomes(*visitors):
        return [first_frame(deployed, token, address=f"203.0.113.{n}").get("detail") for n in visitors]

    own, shared = (f"widget.limits.{name} is reached" for name in limits)
    assert outcomes(1, 1, 1, 2, 3) == [None, own, own, None, shared]
    deployed.sql("UPDATE widget_counts SET resets_at = now()")
    assert outcomes(1) == [None]
    assert deployed.sql("SELECT count FROM widget_counts") == [(1,), (1,)]


def test_limits_hold_across_nodes_and_a_node_without_speech_still_chats(deployed, model):
    agent = widget_agent(deployed, limits={"visitor_conversations_per_hour": 1})
    token = agent.embedding["token"]
    settings = model.settings("talker") | {"widget_proxy_hops": 1}
    with Server(deployed.data_dir.parent, "api", **settings) as other:
        with greeted(agent), visit(other, token, address="203.0.113.2") as visitor:
            assert first_frame(other, token)["reason"] == "busy"
            assert visitor.next()["voice"] is False
            visitor.until("done")
            visitor.send("voice", on=True)
            visitor.until("voice_failed")
            assert visitor.ask("Hello") == "Of course."
        assert (
            "SIDECAR_SPEECH_BASE_URL" in other.api.get(f"/v1/agents/{agent.id}/widget").json()["why_no_voice"]
        )


@pytest.mark.parametrize("limit", ["visitor_messages_per_minute", "agent_messages_per_minute"])
def test_a_message_over_the_rate_is_handed_back(deployed, model, limit):
    with greeted(widget_agent(deployed, limits={limit: 1})) as visitor:
        visitor.ask("One")
        visitor.send("text", text="Two")
        assert visitor.next() == {"type": "slow_down", "text": "Two"}
        deployed.sql("UPDATE widget_counts SET resets_at = now()")
        assert visitor.ask("Three") == "Of course."
    assert "Two" not in model.requests[-1].prompt


@pytest.mark.parametrize(
    ("limits", "messages", "reason"),
    [
        ({"messages_per_conversation": 1}, 2, "too_long"),
        ({"conversation_seconds": 1}, 0, "too_long"),
        ({"idle_seconds": 1}, 0, "idle"),
    ],
)
def test_a_conversation_is_bounded(deployed, model, limits, messages, reason):
    agent = widget_agent(deployed, limits=limits)
    with visit(deployed, agent.embedding["token"]) as visitor:
        for _ in range(messages):
            visitor.send("text", text="Hello")
        assert visitor.until("ended")["reason"] == reason
    assert agent.graded()["end_reason"] == reason


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (json.dumps({"type": "text", "text": "a" * 2001}), "2,000 characters"),
        (bytes(20_000), "16 KiB"),
        ("{", "cannot be read"),
        ('{"type": "text", "text": 1}', "cannot be read"),
    ],
    ids=["long", "large", "broken", "mistyped"],
)
def test_a_bad_frame_is_refused_with_its_cause(deployed, frame, cause):
    with greeted(widget_agent(deployed)) as visitor:
        visitor.socket.send(frame)
        assert cause in visitor.until("ended")["detail"]


def test_a_flood_of_frames_ends_the_conversation(deployed):
    agent = widget_agent(deployed)
    with greeted(agent) as visitor, suppress(ConnectionClosed):
        for _ in range(5000):
            visitor.socket.send(bytes(2))
    assert agent.graded()["end_reason"] == "bad_frame"


def test_the_agent_can_end_the_chat(deployed, model):
    model.answer = Reply("Goodbye.", tool_calls=[tool_call("end_call", {})])
    with greeted(widget_agent(deployed)) as visitor:
        assert visitor.ask("That is all").startswith("Goodbye.")
        assert visitor.next()["type"] == "ended"


def test_a_failing_model_is_never_silence(deployed, model):
    model.answer = error(500)
    with greeted(widget_agent(deployed)) as visitor:
        assert "sorry" in visitor.ask("Hello").lower()


def test_a_new_message_overtakes_a_reply_that_has_not_come(deployed, model):
    model.script(hang())
    with greeted(widget_agent(deployed)) as visitor:
        visitor.send("text", text="Monday")
        model.wait_for(1)
        assert visitor.ask("No, Tuesday") == "Of course."
    assert "Monday" in model.requests[1].prompt


def test_a_barge_in_keeps_only_what_was_played(deployed, model, speech):
    agent = widget_agent(deployed, language="en")
    speech.transcripts.extend(["When are you open?", "Stop."])
    model.script("We open at nine. Dr. Lee comes at ten. We close at five.")
    with greeted(agent) as visitor:
        visitor.switch_on_microphone()
        visitor.make_a_sound()
        assert visitor.until("turn")["text"] == "When are you open?"
        pieces = visitor.pieces()
        visitor.send("shown", sentence=pieces[0]["sentence"])
        visitor.make_a_sound()
        assert [visitor.next()["type"] for _ in range(2)] == ["hearing", "turn"]
        visitor.until("done")

    assert [each["input"] for each in speech.spoken] == [
        *("We open at nine.", "Dr. Lee comes at ten.", "We close at five."),
        "Of course.",
    ]
    assert speech.heard[0]["language"] == b"en"
    assert "We open at nine." in model.requests[1].prompt
    assert "Dr. Lee" not in model.requests[1].prompt
    assert turns_of(agent)[-3:] == [
        ("agent", "We open at nine."),
        ("caller", "Stop."),
        ("agent", "Of course."),
    ]


def test_a_sound_without_words_interrupts_nothing(deployed, model, speech):
    speech.transcripts.append(" ... ")
    with greeted(widget_agent(deployed)) as visitor:
        visitor.switch_on_microphone()
        visitor.make_a_sound()
        assert [visitor.next()["type"] for _ in range(2)] == ["hearing", "listening"]
    assert (len(speech.heard), model.requests) == (1, [])


def test_a_sentence_is_spoken_while_the_next_is_awaited(deployed, model, speech):
    model.answer = Reply(chunks=["One moment.", " Done."], pause=100)
    agent = widget_agent(deployed)
    deployed.api.patch(f"/v1/agents/{agent.id}", json={"proxy": {"sentence_gate": False}})
    with greeted(agent) as visitor:
        visitor.switch_on_microphone()
        visitor.send("text", text="Check, please")
        assert "audio" in visitor.until("say")
    assert speech.spoken[0]["input"] == "One moment."


def test_failed_transcription_falls_back_to_text(deployed, model, speech):
    speech.transcripts.append(500)
    with greeted(widget_agent(deployed)) as visitor:
        visitor.switch_on_microphone()
        visitor.make_a_sound()
        assert visitor.until("voice_failed")["part"] == "transcription"
        assert visitor.ask("Hello") == "Of course."
    assert speech.spoken == []
    assert "transcription failed" in deployed.output
    assert KEY not in deployed.output


def test_failed_speech_loses_no_word(deployed, model, speech):
    model.answer = "One. Two. Three."
    speech.sounds.extend([b"sound", 429])
    with greeted(widget_agent(deployed)) as visitor:
        visitor.switch_on_microphone()
        assert visitor.ask("Count") == "One. Two. Three."
        assert {"type": "voice_failed", "part": "speech"} in visitor.frames
    assert len(speech.spoken) == 2


def test_an_accounts_own_speech_endpoint_serves_it_alone(deployed, model, speech, other_account):
    own = {"base_url": speech.url, "api_key": "the-accounts-key", "voice": "coral"}
    assert "api_key" not in other_account.api.put("/v1/speech", json=own).raise_for_status().json()
    assert other_account.api.get("/v1/speech").json()["voice"] == "coral"
    assert deployed.api.get("/v1/speech").status_code == 404
    assert deployed.api.get(f"/v1/agents/{widget_agent(other_account).id}/widget").status_code == 404

    for server in (other_account, deployed):
        speech.transcripts.append("Hello")
        with greeted(widget_agent(server)) as visitor:
            visitor.switch_on_microphone()
            visitor.make_a_sound()
            assert "audio" in visitor.until("say")

    keys = [headers["authorization"].removeprefix("Bearer ") for headers in speech.headers]
    assert keys == ["the-accounts-key", "the-accounts-key", KEY, KEY]
    assert [each["voice"] for each in speech.spoken] == ["coral", "alloy"]
    assert "the-accounts-key" not in deployed.stored_text()
    other_account.api.delete("/v1/speech")
    assert other_account.api.get("/v1/speech").status_code == 404


def test_an_accounts_speech_endpoint_must_pass_the_outbound_guard(deployed, speech):
    unlisted = speech.url.replace("127.0.0.1", "localhost")
    for body, field in (({"base_url": unlisted}, "base_url"), ({}, "api_key")):
        assert deployed.api.put("/v1/speech", json=body).json()["detail"].startswith(field)
