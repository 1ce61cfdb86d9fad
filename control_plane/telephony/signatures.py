"""Letting in only what Twilio signed for this account."""

import asyncio
from functools import cache
from importlib import import_module
from typing import Any
from uuid import UUID

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import HTTPConnection

from adapters.base import Unauthentic
from control_plane.storage.database import Unavailable
from control_plane.telephony.accounts import PhoneAccount, phone_account
from control_plane.telephony.addresses import PREFIX, socket_url
from control_plane.web.dependencies import node_of

Form = ImmutableMultiDict[str, str]


async def signing_account(connection: HTTPConnection, account_id: UUID, form: Form) -> PhoneAccount:
    """The URL is rebuilt from SIDECAR_PUBLIC_URL, since a proxy changes the one that we see."""
    account = await _account(connection, account_id)
    path, query = connection.scope["path"], connection.scope["query_string"].decode("latin-1")
    url = node_of(connection).public_url + path[path.index(PREFIX) :] + (f"?{query}" if query else "")
    urls = [socket_url(url), socket_url(url) + "/"] if connection.scope["type"] == "websocket" else [url]
    signature = connection.headers.get("x-twilio-signature", "")
    if account.credentials is not None:
        validator = (await _validator_class())(account.credentials.auth_token)
        if any(validator.validate(each, form, signature) for each in urls):
            _verified(connection)[account_id] = account
            return account
    raise Unauthentic("X-Twilio-Signature does not match: check SIDECAR_PUBLIC_URL and the auth token")


async def _validator_class() -> Any:
    """The SDK is loaded by the first callback, on a thread, so that live calls do not wait for it."""
    return _load_sdk() if _load_sdk.cache_info().currsize else await asyncio.to_thread(_load_sdk)


@cache
def _load_sdk() -> Any:
    import_module("twilio.twiml.voice_response")
    return import_module("twilio.request_validator").RequestValidator


async def _account(connection: HTTPConnection, account_id: UUID) -> PhoneAccount:
    """Without the database, a call in progress can still be transferred on the credentials last seen."""
    try:
        return await phone_account(node_of(connection), account_id)
    except Unavailable:
        if account_id not in _verified(connection):
            raise
        return _verified(connection)[account_id]


def _verified(connection: HTTPConnection) -> dict[UUID, PhoneAccount]:
    state = connection.app.state
    if not hasattr(state, "phone_accounts"):
        state.phone_accounts = {}
    accounts: dict[UUID, PhoneAccount] = state.phone_accounts
    return accounts
