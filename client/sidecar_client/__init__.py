"""Attach a voice agent's own process to a Sidecar Oracle server.

`supervise` is in `sidecar_client.pipecat`, `.livekit` and `.cartesia`, each of which imports its framework.
"""

from sidecar_client.link import Link, Whisper
from sidecar_client.rest import ApiError, AsyncSidecar, Sidecar
from sidecar_client.sockets import tee, tee_into
from sidecar_client.stt import Transcription

__all__ = ["ApiError", "AsyncSidecar", "Link", "Sidecar", "Transcription", "Whisper", "tee", "tee_into"]
