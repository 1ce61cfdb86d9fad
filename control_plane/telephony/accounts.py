"""An account's Twilio credentials and its limits."""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, Field
from sqlalchemy import exists, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from agent_factory.fields import Strict
from control_plane.node import Node
from control_plane.settings import Settings
from control_plane.telephony.errors import Conflict, NotAllowed, NotSetUp, Refused
from control_plane.telephony.regions import country_of, e164, is_premium_rate, known_country
from control_plane.telephony.tables import phone_accounts, phone_calls, phone_numbers, recording_pickups
from control_plane.telephony.twilio_api import Twilio

HELD = phone_numbers.c.status.in_(("buying", "active"))

Country = Annotated[str, AfterValidator(known_country)]


class Limits(Strict):
    numbers: int = Field(ge=0)
    concurrent_calls: int = Field(ge=0)
    countries: list[Country]

    def within(self, ceiling: "Limits") -> "Limits":
        return Limits(
            numbers=min(self.numbers, ceiling.numbers),
            concurrent_calls=min(self.concurrent_calls, ceiling.concurrent_calls),
            countries=[each for each in self.countries if each in ceiling.countries],
        )


class ChosenLimits(Strict):
    """One that is left out is the deployment's."""

    numbers: int | None = Field(default=None, ge=0, le=100_000)
    concurrent_calls: int | None = Field(default=None, ge=0, le=100_000)
    countries: list[Country] | None = Field(default=None, max_length=300)


@dataclass(frozen=True)
class PhoneAccount:
    id: UUID
    limits: Limits
    credentials: Twilio | None
    has_own_credentials: bool

    @property
    def twilio(self) -> Twilio:
        if self.credentials is None:
            raise NotSetUp(
                "there are no Twilio credentials: set SIDECAR_TWILIO_ACCOUNT_SID and "
                "SIDECAR_TWILIO_AUTH_TOKEN, or give this account its own with PUT /v1/phone/credentials"
            )
        return self.credentials

    def allowed_number(self, text: str, home_country: str | None = None) -> str:
        """The number in E.164, if this account may buy, call or text it."""
        try:
            number = e164(text, home_country)
        except ValueError as error:
            raise Refused(str(error)) from None
        if is_premium_rate(number):
            raise NotAllowed(f"{number} is a premium-rate number")
        self.check_country(country_of(number))
        return number

    def check_country(self, country: str) -> None:
        if country not in self.limits.countries:
            allowed = ", ".join(self.limits.countries) or "none"
            raise NotAllowed(f"numbers in {country} are outside this account's countries ({allowed})")


async def phone_account(node: Node, account_id: UUID) -> PhoneAccount:
    rows = await node.database.run(
        "SELECT twilio_account_sid, sealed_auth_token, limits FROM phone_accounts WHERE account_id = %(id)s",
        {"id": account_id},
    )
    sid, sealed, chosen = rows[0] if rows else (None, None, None)
    settings = node.settings
    defaults = _default_limits(settings)
    limits = defaults.model_copy(update=chosen)
    if sid is not None:
        own = _own_twilio(settings, sid, node.vault.unseal(sealed, account_id.bytes))
        return PhoneAccount(account_id, limits, own, has_own_credentials=True)
    return PhoneAccount(account_id, limits.within(defaults), _shared_twilio(settings), False)


async def lock_account(connection: AsyncConnection, account_id: UUID) -> None:
    """Until the transaction ends, no other node counts or adds to this account's numbers and calls."""
    statement = insert(phone_accounts).values(account_id=account_id)
    await connection.execute(
        statement.on_conflict_do_update(index_elements=["account_id"], set_={"account_id": account_id})
    )


async def choose_limits(node: Node, account_id: UUID, chosen: ChosenLimits) -> None:
    stated = chosen.model_dump(exclude_none=True)
    if not (await phone_account(node, account_id)).has_own_credentials:
        defaults = _default_limits(node.settings)
        allowed = defaults.model_copy(update=stated).within(defaults)
        for name, value in stated.items():
            if value != getattr(allowed, name):
                raise NotAllowed(
                    f"{name}: on the deployment's Twilio credentials the limit is {getattr(defaults, name)}, "
                    "and an account can only lower it"
                )
    async with node.database.transaction() as connection:
        await lock_account(connection, account_id)
        await _update(connection, account_id, limits=stated)


async def set_credentials(node: Node, account_id: UUID, sid_and_token: tuple[str, str] | None) -> None:
    """None returns the account to the deployment's."""
    sid = sealed = None
    wanted = _shared_twilio(node.settings)
    if sid_and_token is not None:
        sid, token = sid_and_token
        wanted = _own_twilio(node.settings, sid, token)
        try:
            await wanted.ask(lambda client: client.incoming_phone_numbers.list(limit=1))
        except NotSetUp as error:
            raise Refused(error.detail) from None
        sealed = node.vault.seal(token, account_id.bytes)
    current = (await phone_account(node, account_id)).credentials
    is_moving = current is not None and (wanted is None or wanted.account_sid != current.account_sid)
    async with node.database.transaction() as connection:
        await lock_account(connection, account_id)
        if is_moving and await _has_things_at_twilio(connection, account_id):
            raise Conflict(
                "this account has numbers, calls or recordings in its present Twilio account: "
                "release the numbers and let the calls end first"
            )
        await _update(connection, account_id, twilio_account_sid=sid, sealed_auth_token=sealed)


async def _has_things_at_twilio(connection: AsyncConnection, account_id: UUID) -> bool:
    found = (
        exists().where(phone_numbers.c.account_id == account_id, HELD)
        | exists().where(phone_calls.c.account_id == account_id, phone_calls.c.ended_at.is_(None))
        | exists().where(recording_pickups.c.account_id == account_id)
    )
    return bool(await connection.scalar(select(found)))


async def _update(connection: AsyncConnection, account_id: UUID, **values: Any) -> None:
    await connection.execute(
        update(phone_accounts).where(phone_accounts.c.account_id == account_id).values(values)
    )


def _default_limits(settings: Settings) -> Limits:
    return Limits(
        numbers=settings.phone_max_numbers,
        concurrent_calls=settings.phone_max_concurrent_calls,
        countries=[each for each in settings.phone_countries.split(",") if each],
    )


def _shared_twilio(settings: Settings) -> Twilio | None:
    if settings.twilio_account_sid is None or settings.twilio_auth_token is None:
        return None
    token = settings.twilio_auth_token.get_secret_value()
    source = "SIDECAR_TWILIO_ACCOUNT_SID and SIDECAR_TWILIO_AUTH_TOKEN"
    return _twilio(settings, settings.twilio_account_sid, token, source)


def _own_twilio(settings: Settings, sid: str, token: str) -> Twilio:
    return _twilio(settings, sid, token, "this account's account_sid and auth_token")


def _twilio(settings: Settings, sid: str, token: str, source: str) -> Twilio:
    return Twilio(sid, token, settings.twilio_base_url.rstrip("/"), settings.twilio_timeout_seconds, source)
