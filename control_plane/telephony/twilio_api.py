"""The twilio SDK, off the event loop, with time-outs, retries and our own errors."""

import asyncio
import logging
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from adapters.payload import decode_json, mapping, storable_text
from control_plane.telephony.errors import NotAtTwilio, NotSetUp, PhoneError, Refused, TryLater, Unconfirmed
from reducer.redaction import redact_text

T = TypeVar("T")

_PAUSES_SECONDS = (0.25, 0.5, 1.0, 2.0)
_CONCURRENCY_CODE = 10004

# Threads of their own, so that a slow Twilio holds up nothing else.
_THREADS = ThreadPoolExecutor(32, thread_name_prefix="twilio")
# At INFO the SDK logs every address that it requests, with the phone numbers in it.
logging.getLogger("twilio.http_client").setLevel(logging.WARNING)


@dataclass(frozen=True)
class Twilio:
    """`source` names where the credentials came from, for errors."""

    account_sid: str
    auth_token: str = field(repr=False)
    base_url: str
    timeout_seconds: float
    source: str

    async def ask(self, request: Callable[[Any], T]) -> T:
        """Run `request` on the SDK's client. Only what Twilio cannot have acted on is tried again."""
        loop = asyncio.get_running_loop()
        for pause in _PAUSES_SECONDS:
            try:
                return await loop.run_in_executor(_THREADS, self._run, request)
            except TryLater:
                await asyncio.sleep(pause * random.uniform(0.75, 1.25))
        return await loop.run_in_executor(_THREADS, self._run, request)

    async def download_recording(self, sid: str) -> bytes:
        url = f"{self.base_url}/2010-04-01/Accounts/{self.account_sid}/Recordings/{sid}.mp3"

        def download(client: Any) -> bytes:
            # The SDK's own `request` would decode the audio as text.
            response = client.http_client.session.get(url, auth=client.auth, timeout=self.timeout_seconds)
            return bytes(response.content)

        return await self.ask(download)

    def _run(self, request: Callable[[Any], T]) -> T:
        from twilio.http.http_client import TwilioHttpClient
        from twilio.rest import Client

        # The SDK's HTTP client keeps its last response in a field, so threads cannot share one.
        http = TwilioHttpClient(timeout=self.timeout_seconds)
        http.request_hooks = http.session.hooks = {"response": [self._check]}
        client = Client(self.account_sid, self.auth_token, http_client=http)
        client.edge = client.region = None
        client.api.base_url = self.base_url
        try:
            return request(client)
        except OSError as error:
            if _never_connected(error):
                raise TryLater("Twilio cannot be reached") from None
            raise Unconfirmed(f"Twilio did not answer within {self.timeout_seconds:g} seconds") from None
        except ValueError:
            raise Unconfirmed("Twilio's answer could not be read") from None
        finally:
            http.session.close()

    def _check(self, response: Any, **_: Any) -> None:
        """The SDK's own exceptions differ by method, and some lack the status."""
        if response.status_code >= 400:
            raise self._error(response.status_code, response.content)

    def _error(self, status: int, body: bytes) -> PhoneError:
        try:
            fault = mapping(decode_json(body))
        except ValueError:
            fault = {}
        if status == 429 or fault.get("code") == _CONCURRENCY_CODE:
            return TryLater("Twilio has too many requests from this account; try again shortly")
        if status == 401:
            return NotSetUp(f"Twilio does not accept {self.source}")
        if status >= 500:
            return Unconfirmed(f"Twilio failed with status {status}")
        message = redact_text(storable_text(str(fault.get("message", "no reason was given"))[:300]))
        detail = f"Twilio refused: {message} (code {fault.get('code', status)})"
        return (NotAtTwilio if status == 404 else Refused)(detail.replace(self.account_sid, "the account"))


def _never_connected(error: OSError) -> bool:
    from urllib3.exceptions import ConnectTimeoutError

    return any(isinstance(getattr(cause, "reason", None), ConnectTimeoutError) for cause in error.args)
