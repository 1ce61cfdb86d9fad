"""The REST API. Unlike a link, these wait for the server and raise: keep them off a call's path."""

from sidecar_client.rest._awaited import AsyncSidecar
from sidecar_client.rest._blocking import Sidecar
from sidecar_client.rest._exchange import ApiError

__all__ = ["ApiError", "AsyncSidecar", "Sidecar"]
