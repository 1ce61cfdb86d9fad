"""How an agent behaves on the phone."""

from typing import Annotated

from pydantic import AfterValidator, Field

from agent_factory.fields import Name, Sentence, Strict
from control_plane.telephony.regions import e164


def _number(text: str) -> str:
    return e164(text)


Number = Annotated[str, AfterValidator(_number)]


class PhoneSettings(Strict):
    language: Name | None = None
    voice: Name | None = None
    tts_provider: Name | None = None
    transcription_provider: Name | None = None
    record: bool = True
    fallback_number: Number | None = None
    apology: Sentence = "I'm sorry, we can't go on with this call right now. Please call again later."
    transfer_apology: Sentence = "I'm sorry, I'm having trouble. Let me put you through to someone."
    transfer_unanswered: Sentence = "I'm sorry, nobody could take your call. Please call again later."
    detect_machines: bool = True
    voicemail: Sentence | None = None
    max_minutes: int = Field(default=60, ge=1, le=240)
    silence_seconds: int = Field(default=30, ge=1, le=3600)
