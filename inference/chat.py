"""One request to one endpoint, through the openai SDK. Importing this is slow, so `Models` does it late."""

from typing import Any

import httpx2
import openai

from inference.endpoint import Endpoint, Rejected

MAX_REPLY_BYTES = 2**20

# The SDK reads the last of these back, to know that the body is wanted unparsed.
_HEADERS_SENT = (
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "x-stainless-raw-response",
)
_LONGEST_COMPLAINT = 2000


class Chat:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        http = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            trust_env=not endpoint.is_loopback,
            event_hooks={"request": [self._set_headers]},
        )
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.url, api_key="unset", max_retries=0, timeout=None, http_client=http
        )
        self._create = self._client.chat.completions.with_streaming_response.create

    async def complete(self, request: dict[str, Any]) -> bytes:
        """The reply's body. Raises `Rejected`. The caller sets the deadline."""
        body = bytearray()
        try:
            # As `extra_body`, the request skips the SDK's slow walk over typed parameters.
            async with self._create(model=self._endpoint.model, messages=[], extra_body=request) as response:
                async for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise Rejected(None, "the reply is larger than 1 MiB")
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after", "")
            pause = float(retry_after) if retry_after.isdecimal() else None
            raise Rejected(error.status_code, self._without_key(_complaint(error)), pause) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = self._without_key(str(error.__cause__ or error) or type(error).__name__)
            raise Rejected(None, f"no answer from {self._endpoint.host}: {cause}") from None
        return bytes(body)

    async def close(self) -> None:
        await self._client.close()

    async def _set_headers(self, request: httpx2.Request) -> None:
        """The SDK adds keys, ids and headers from OPENAI_* variables, which are meant for other programs."""
        for name in [name for name in request.headers if name not in _HEADERS_SENT]:
            del request.headers[name]
        request.headers["host"] = request.url.netloc.decode()
        request.headers["user-agent"] = "sidecar-oracle"
        if self._endpoint.api_key:
            request.headers["authorization"] = f"Bearer {self._endpoint.api_key}"

    def _without_key(self, text: str) -> str:
        key = self._endpoint.api_key
        return (text.replace(key, "[key]") if key else text)[:_LONGEST_COMPLAINT]


def _complaint(error: openai.APIStatusError) -> str:
    if isinstance(error.body, dict) and isinstance(message := error.body.get("message"), str):
        details = [str(error.body[name]) for name in ("param", "code") if error.body.get(name)]
        return f"{message} ({', '.join(details)})" if details else message
    return error.response.text
