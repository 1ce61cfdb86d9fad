"""An account's own transcription and speech endpoint, which stands in place of the deployment's."""

import json
from uuid import UUID

from pydantic import BaseModel

from agent_factory.fields import Strict
from control_plane.model_settings import ApiKey, BaseUrl, Name
from control_plane.node import Node
from control_plane.widget.deployment_settings import SPEECH_MODEL, TRANSCRIPTION_MODEL, VOICE, AudioFormat
from inference.endpoint import OPENAI_URL


class SpeechChoice(BaseModel):
    base_url: BaseUrl = OPENAI_URL
    transcription_model: Name = TRANSCRIPTION_MODEL
    speech_model: Name = SPEECH_MODEL
    voice: Name = VOICE
    format: AudioFormat = "mp3"


class OwnSpeech(SpeechChoice, Strict):
    api_key: ApiKey | None = None

    @property
    def key(self) -> str | None:
        return self.api_key.get_secret_value() if self.api_key else None


async def own_speech(node: Node, account_id: UUID) -> OwnSpeech | None:
    rows = await node.database.run(
        "SELECT sealed FROM speech_endpoints WHERE account_id = %(account)s", {"account": account_id}
    )
    return OwnSpeech.model_validate_json(node.vault.unseal(rows[0][0], account_id.bytes)) if rows else None


async def store_own_speech(node: Node, account_id: UUID, speech: OwnSpeech) -> None:
    sealed = node.vault.seal(json.dumps(speech.model_dump() | {"api_key": speech.key}), account_id.bytes)
    await node.database.run(
        "INSERT INTO speech_endpoints (account_id, sealed) VALUES (%(account)s, %(sealed)s)"
        " ON CONFLICT (account_id) DO UPDATE SET sealed = excluded.sealed",
        {"account": account_id, "sealed": sealed},
    )


async def forget_own_speech(node: Node, account_id: UUID) -> None:
    await node.database.run(
        "DELETE FROM speech_endpoints WHERE account_id = %(account)s", {"account": account_id}
    )
