"""Transcription and speech at OpenAI-compatible endpoints. Importing the SDK is slow, so import this late."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

import httpx2
import openai

from adapters.base import Malformed
from adapters.payload import decode_json, field
from inference.chat import Chat
from inference.endpoint import Endpoint, Rejected

_MAX_REPLY_BYTES = 8 * 2**20

# Sends a request's URL, headers and body, and gives the status and the body of the reply.
Post = Callable[[str, Mapping[str, str], bytes], Awaitable[tuple[int, bytes]]]


class _Through(httpx2.AsyncBaseTransport):
    def __init__(self, post: Post) -> None:
        self._post = post

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            status, body = await self._post(str(request.url), request.headers, await request.aread())
        # The sender's faults are its own package's, which this one cannot name.
        except Exception as error:
            raise httpx2.TransportError(str(error)) from None
        return httpx2.Response(status, content=body)


class _Audio(Chat):
    """The chat client, at the endpoint's audio routes. `post` is for an address that needs guarding."""

    def __init__(self, endpoint: Endpoint, seconds: float, post: Post | None = None) -> None:
        super().__init__(endpoint)
        if post is not None:
            hooks = {"request": [self._set_headers]}
            http = httpx2.AsyncClient(transport=_Through(post), trust_env=False, event_hooks=hooks)
            self._client = self._client.with_options(http_client=http)
        self._seconds = seconds
        self._audio = self._client.audio.with_streaming_response

    async def _body(self, request: AbstractAsyncContextManager[openai.AsyncAPIResponse[Any]]) -> bytes:
        """Raises `Rejected`."""
        body, host = bytearray(), self._endpoint.host
        try:
            async with asyncio.timeout(self._seconds), request as response:
                async for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        raise Rejected(None, f"the reply of {host} is larger than 8 MiB")
        except TimeoutError:
            raise Rejected(None, f"no answer from {host} within {self._seconds:g} seconds") from None
        except openai.APIStatusError as error:
            raise Rejected(error.status_code, self._without_key(error.response.text)) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = self._without_key(str(error.__cause__ or error) or type(error).__name__)
            raise Rejected(None, f"no answer from {host}: {cause}") from None
        return bytes(body)


class Transcriber(_Audio):
    async def transcribe(self, wav: bytes, language: str | None = None) -> str:
        request = self._audio.transcriptions.create(
            model=self._endpoint.model,
            file=("utterance.wav", wav, "audio/wav"),
            language=language or openai.omit,
            response_format="json",
        )
        try:
            text = field(decode_json(await self._body(request)), "text")
        except Malformed:
            text = None
        if not isinstance(text, str):
            raise Rejected(None, f"the reply of {self._endpoint.host} is not a transcription")
        return text.strip()


class Speaker(_Audio):
    async def speak(self, text: str) -> bytes:
        """An audio file. The endpoint's options name the voice and the format."""
        request = self._audio.speech.create(model=self._endpoint.model, input=text, **self._endpoint.options)
        if audio := await self._body(request):
            return audio
        raise Rejected(None, f"the reply of {self._endpoint.host} holds no audio")
