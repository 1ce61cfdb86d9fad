"""Connecting a platform, by its page's commands and messages."""

import json
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from twilio.twiml.voice_response import Start

from tests.manual.pages import assert_shaped_like, shows
from tests.support.calls import vapi_sample
from tests.support.server import Agent

slow = pytest.mark.slow


@slow
@shows("platforms/vapi.md", creating="/v1/agents", replaying="sidecar replay")
def test_vapi(reader, vendor, creating, replaying):
    agent = Agent(reader.server, json.loads(reader.run(creating)))
    agent.send(*vapi_sample(vendor.url))
    call = agent.graded()
    assert call["id"] in reader.run(replaying, CALL=call["provider_call_id"])


@slow
@shows("platforms/retell.md", creating="/v1/agents")
def test_retell(reader, creating):
    agent = json.loads(reader.run(creating, RETELL_API_KEY="key_0123456789"))
    assert agent["has_provider_api_key"] and agent["has_webhook_secret"]


@slow
@shows("platforms/connect.md", connecting="sidecar connect")
def test_connecting_and_undoing(reader, vendor, operator, connecting):
    assistant = {"id": "ASSISTANT_ID", "server": {"url": operator.url}}

    def answer(request):
        assistant.update(request.json if request.method == "PATCH" else {})
        return 200, [] if request.path == "/phone-number" else assistant

    vendor.answer = answer
    agent = reader.server.agent("vapi", name="Front desk", provider_options={"api_url": vendor.url})
    assert "This is a preview" in reader.run(connecting, {"https://sidecar.example.com": reader.server.url})
    pointed_at = [each.json["server"]["url"] for each in vendor.requests if each.method == "PATCH"]
    assert pointed_at == [agent.fields["webhook_url"], operator.url]


@slow
@shows("platforms/README.md", importing="sidecar import", reporting="/tool-results")
def test_past_calls_and_reported_results(reader, vendor, importing, reporting):
    vendor.answer = lambda request: (200, [])
    reader.run(importing, {"--from vapi": f"--from vapi --api-url {vendor.url}"})
    assert "2026-10-01" in urlencode(vendor.requests[0].query)

    reply = json.loads(reader.run(reporting, PULL_URL=reader.server.agent("bland").fields["pull_url"]))
    assert reply["stored"] and "failed" in reply["note"]


@shows("platforms/generic.md", events='"events"', reply='"whispers"')
def test_our_own_events(server, events, reply):
    assert_shaped_like(reply.json, server.agent().send(events.json))


@shows("platforms/stt.md", frame="TurnInfo", whisper="whisper_id", tool="tool.called")
def test_raw_speech_to_text(server, frame, whisper, tool):
    agent = server.agent("stt")
    with agent.stream("c1") as stream:
        for line in tool.text.splitlines():
            stream.send(json.loads(line))
        stream.send(**frame.json)
        assert_shaped_like(whisper.json, stream.wait_for(1)[0])
    assert agent.graded()["needs_call_back"]


@shows("platforms/stt.md", twiml="<Start>")
def test_the_twiml_is_what_twilios_sdk_writes(twiml):
    start = Start()
    start.transcription(status_callback_url="WEBHOOK_URL", track="both_tracks")
    assert ElementTree.canonicalize(twiml.text) == ElementTree.canonicalize(start.to_xml(False))


@shows("platforms/bland.md", fields="dynamic_data")
def test_bland_finds_the_note_where_the_page_says(server, fields):
    agent = server.agent("bland")
    [entry] = json.loads(fields.replacing({"<pull_url>": agent.fields["pull_url"], "{{call_id}}": "c1"}))[
        "dynamic_data"
    ]
    agent.send(
        {"call_id": "c1", "category": "call", "message": "Handling user speech: Let me speak to a human."}
    )
    reply = server.http.request(entry["method"], entry["url"], json=entry["body"]).json()
    assert "person" in reply[entry["response_data"][0]["data"].removeprefix("$.")]


@shows("platforms/ultravox.md", fields="dataConnection")
def test_ultravoxs_fields_are_those_that_the_console_gives(server, fields):
    [ultravox] = [each for each in server.api.get("/v1/providers").json()["data"] if each["id"] == "ultravox"]
    snippets = [step["snippet"] or "" for step in ultravox["guide"]["ways"][0]["steps"]]
    [served] = [json.loads(snippet) for snippet in snippets if "dataConnection" in snippet]
    assert_shaped_like(fields.json, served)
