"""What we tell Twilio to do with a call."""

from typing import Any

from fastapi import Response

from control_plane.agents.agent import Agent
from control_plane.node import Node
from control_plane.telephony.addresses import callback_url, socket_url
from control_plane.telephony.calls import relay_token
from control_plane.telephony.settings import PhoneSettings


def converse(node: Node, agent: Agent, call_sid: str) -> Response:
    phone, account_id = agent.definition.phone, agent.account_id
    document = _document()
    if phone.record:
        report_to = callback_url(node, account_id, "agents", agent.id, "recorded")
        document.start().recording(channels="dual", recording_status_callback=report_to)
    connect = document.connect(action=callback_url(node, account_id, "agents", agent.id, "after"))
    relay = connect.conversation_relay(
        url=socket_url(callback_url(node, account_id, "relay")),
        language=phone.language,
        voice=phone.voice,
        tts_provider=phone.tts_provider,
        transcription_provider=phone.transcription_provider,
        dtmf_detection=True,
        interruptible="any",
        report_input_during_agent_speech="any",
        events="tokens-played",
    )
    relay.parameter(name="token", value=relay_token(node, account_id, call_sid))
    return _reply(document)


def transfer(node: Node, agent: Agent, number: str, saying: str | None = None) -> Response:
    phone = agent.definition.phone
    action = callback_url(node, agent.account_id, "agents", agent.id, "transferred")
    document = _document(saying, phone)
    document.dial(action=action, time_limit=phone.max_minutes * 60).number(number)
    return _reply(document)


def hang_up(saying: str | None = None, phone: PhoneSettings | None = None) -> Response:
    document = _document(saying, phone)
    document.hangup()
    return _reply(document)


def _document(saying: str | None = None, phone: PhoneSettings | None = None) -> Any:
    from twilio.twiml.voice_response import VoiceResponse

    document = VoiceResponse()
    if saying:
        document.say(saying, language=phone.language if phone else None)
    return document


def _reply(document: Any) -> Response:
    return Response(document.to_xml(), media_type="text/xml")
