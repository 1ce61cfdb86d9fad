"""What the widget needs of the deployment: speech in and out, and where a visitor's address is found."""

from typing import Literal, Self

from pydantic import Field, model_validator
from pydantic_settings import BaseSettings

from control_plane.model_settings import ApiKey, BaseUrl, Name
from inference.endpoint import Endpoint

SPEECH_MODEL = "gpt-4o-mini-tts"
TRANSCRIPTION_MODEL = "gpt-4o-mini-transcribe"
VOICE = "alloy"

AudioFormat = Literal["mp3", "wav"]


class SpeechSettings(BaseSettings):
    speech_base_url: BaseUrl | None = None
    speech_api_key: ApiKey | None = None
    speech_model: Name = SPEECH_MODEL
    speech_voice: Name = VOICE
    speech_format: AudioFormat = "mp3"
    speech_timeout_seconds: float = Field(default=10, gt=0, le=120)

    transcription_base_url: BaseUrl | None = None
    transcription_api_key: ApiKey | None = None
    transcription_model: Name = TRANSCRIPTION_MODEL

    local_transcription_model: str | None = None
    local_speech_voice: str | None = None

    widget_proxy_hops: int = Field(default=0, ge=0, le=10)

    @model_validator(mode="after")
    def _both_ways(self) -> Self:
        hears = self.transcription_base_url or self.transcription_api_key or self.local_transcription_model
        if hears and not self.has_voice:
            raise ValueError(
                "SIDECAR_SPEECH_BASE_URL: voice needs this too, or SIDECAR_SPEECH_API_KEY for OpenAI, "
                "or SIDECAR_LOCAL_SPEECH_VOICE"
            )
        if self.has_voice and not (hears or self.speech_base_url or self.speech_api_key):
            raise ValueError(
                "SIDECAR_LOCAL_TRANSCRIPTION_MODEL: voice needs this too, or SIDECAR_TRANSCRIPTION_BASE_URL"
            )
        return self

    @property
    def has_voice(self) -> bool:
        return bool(self.speech_base_url or self.speech_api_key or self.local_speech_voice)

    def speech_endpoint(self) -> Endpoint:
        key = self.speech_api_key.get_secret_value() if self.speech_api_key else None
        options = {"voice": self.speech_voice, "response_format": self.speech_format}
        return Endpoint(self.speech_model, self.speech_base_url, key, options)

    def transcription_endpoint(self) -> Endpoint:
        """The speech key is never sent to another address than its own."""
        url = self.transcription_base_url or self.speech_base_url
        key = self.transcription_api_key or (self.speech_api_key if url == self.speech_base_url else None)
        return Endpoint(self.transcription_model, url, key.get_secret_value() if key else None)
