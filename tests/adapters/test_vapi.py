import base64
import hmac

import pytest

from adapters.base import SignedRequest, Unauthentic
from adapters.registry import ADAPTERS
from adapters.vapi.authentication import VapiOptions
from tests.adapters.wires import wire_for
from tests.support.calls import vapi_message, vapi_sample
from tests.support.offline import OfflineCall

VAPI = ADAPTERS["vapi"]
NOW = 1_790_000_000
BODY = b'{"message":{}}'
TOOL_CALL = {
    "role": "tool_calls",
    "toolCalls": [{"id": "t", "function": {"name": "book", "arguments": "{}"}}],
}


def history(*entries, key="messages"):
    return vapi_message("conversation-update", **{key: list(entries)})


@pytest.mark.parametrize(
    "call",
    [
        {"function": {"name": "book", "arguments": '{"day": "Thu"}'}},
        {"function": {"name": "book", "arguments": {"day": "Thu"}}},
        {"name": "book", "arguments": {"day": "Thu"}},
        {"name": "book", "parameters": {"day": "Thu"}},
    ],
)
def test_every_shape_of_tool_arguments(call):
    run = (
        OfflineCall("vapi")
        .receive(vapi_message("tool-calls", toolCallList=[{"id": "t", **call}]))
        .state.runs["t"]
    )
    assert (run.name, run.arguments) == ("book", {"day": "Thu"})


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"result": "Booked for Thursday."}, "succeeded"),
        ({"error": "slot taken"}, "failed"),
        ({"result": "No result returned. If this is unexpected, see the docs."}, "failed"),
        ({"result": "Your server rejected `tool-calls` webhook. Error: 500"}, "failed"),
        ({"result": "Tool Result Still Pending But Proceed Further If Possible."}, "pending"),
    ],
)
def test_results_in_the_history(fields, outcome):
    result = {"role": "tool_call_result", "toolCallId": "t", "name": "book", **fields}
    assert OfflineCall("vapi").receive(history(TOOL_CALL, result)).tools == [("book", outcome)]


def test_the_openai_formatted_history_is_read_when_it_is_the_only_one():
    entries = [
        {"role": "user", "content": "Book it."},
        {"role": "assistant", "content": None, "tool_calls": TOOL_CALL["toolCalls"]},
        {"role": "tool", "tool_call_id": "t", "content": "Error: closed"},
    ]
    call = OfflineCall("vapi").receive(history(*entries, key="messagesOpenAIFormatted"))
    assert (call.turns, call.tools) == ([("caller", "Book it.")], [("book", "failed")])


def test_a_list_that_lacks_the_tools_does_not_hide_one_that_has_them():
    asked = {"role": "user", "content": [{"type": "text", "text": "Book it."}]}
    full = [
        asked,
        {"role": "assistant", "tool_calls": TOOL_CALL["toolCalls"]},
        {"role": "tool", "tool_call_id": "t", "content": "Booked."},
    ]
    short = {"messages": [{"role": "user", "message": "Book it."}]}
    call = OfflineCall("vapi").receive(
        vapi_message("conversation-update", messagesOpenAIFormatted=full, artifact=short)
    )
    assert (call.turns, call.tools) == ([("caller", "Book it.")], [("book", "succeeded")])


@pytest.mark.parametrize(("result", "reasons"), [({"ok": True}, []), (None, ["unbacked_claim"])])
def test_a_correction_waits_for_the_history_however_late_it_is(result, reasons):
    wire, call = wire_for("vapi"), OfflineCall("vapi", reflexes={"disabled": ["dead_air"]})
    call.receive(*wire.caller("Please book Thursday."))
    if result:
        wire.tool_call("t", "book_appointment", {})
        wire.tool_result("t", "book_appointment", result)
    transcript, update = wire.agent("You're booked for Thursday.")
    assert call.receive(transcript).wait(20).reasons == []
    assert call.receive(update).wait(4).reasons == reasons


def test_a_history_item_may_grow_and_merge_several_finals():
    finals = [
        vapi_message("transcript", role="assistant", transcriptType="final", transcript=words)
        for words in ("Hello.", "How can I help?")
    ]
    call = OfflineCall("vapi").receive(finals[0], history({"role": "bot", "message": "Hello."}), finals[1])
    call.receive(history({"role": "bot", "message": "Hello. How can I help?"}))
    assert call.turns == [("agent", "Hello. How can I help?")]


def test_a_whisper_waits_for_the_control_url():
    failure = history(TOOL_CALL, {"role": "tool_call_result", "toolCallId": "t", "error": "down"})
    del failure["message"]["call"]["monitor"]
    call = OfflineCall("vapi").receive(failure)
    assert call.sent == []
    assert len(call.receive(vapi_message("hang")).sent) == 1


def test_only_the_final_report_of_a_webhook_log_is_a_past_call():
    lines = vapi_sample("https://calls.vapi.ai")
    assert [VAPI.read_past_call(line) is not None for line in lines] == [False] * 14 + [True]


def verify(headers, secret="s3cret", **options):
    VAPI.verify(
        SignedRequest(headers, BODY, NOW, "https://sidecar.example/h"), secret, VapiOptions(**options)
    )


def digest(prefix, algorithm="sha256", key=b"s3cret"):
    return hmac.digest(key, prefix.encode() + BODY, algorithm)


@pytest.mark.parametrize(
    ("headers", "options"),
    [
        ({"authorization": "Bearer s3cret"}, {}),
        ({"x-vapi-secret": "s3cret"}, {}),
        ({"x-timestamp": str(NOW), "x-signature": digest(f"{NOW}.").hex()}, {}),
        ({"x-timestamp": f"{NOW}000", "x-signature": digest(f"{NOW}000.", "sha512").hex()}, {}),
        (
            {"x-sig": "v1=" + base64.b64encode(digest("POST https://sidecar.example/h ")).decode()},
            {
                "signature_header": "X-Sig",
                "signature_prefix": "v1=",
                "signature_encoding": "base64",
                "payload_format": "{method} {url} {body}",
            },
        ),
    ],
)
def test_each_credential_passes_with_its_secret_alone(headers, options):
    verify(headers, **options)
    with pytest.raises(Unauthentic):
        verify(headers, "another", **options)


@pytest.mark.parametrize("stamp", [str(NOW - 301), str(NOW + 301), "nan", "é"])
def test_a_stale_or_senseless_timestamp_is_refused(stamp):
    with pytest.raises(Unauthentic, match="timestamp"):
        verify({"x-timestamp": stamp, "x-signature": digest(f"{stamp}.").hex()})
