import pytest
from vapi import types

from tests.adapters.wires.vapi import VapiWire

SDK_TYPES = {
    "status-update": "ServerMessageStatusUpdate",
    "transcript": "ServerMessageTranscript",
    "conversation-update": "ServerMessageConversationUpdate",
    "user-interrupted": "ServerMessageUserInterrupted",
    "end-of-call-report": "ServerMessageEndOfCallReport",
}


@pytest.mark.slow
def test_every_message_of_the_wire_passes_the_sdks_types():
    wire = VapiWire()
    messages = [
        *wire.start(),
        *wire.caller("Book Thursday."),
        *wire.tool_call("t1", "book", {"day": "Thursday"}),
        *wire.tool_result("t1", "book", {"ok": False}),
        *wire.interrupted_agent("You're booked", " for Thursday."),
        *wire.end(),
    ]
    bodies = [message.body["message"] for message in messages]

    assert {body["type"] for body in bodies} == set(SDK_TYPES)
    for body in bodies:
        getattr(types, SDK_TYPES[body["type"]]).model_validate(body)
