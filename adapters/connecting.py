"""Pointing a vendor's agent at us, and back again, described without I/O."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec import Struct

from adapters.vendor_api import Exchange, Options

# The vendor's own fields by name. None stands for a field that is not set.
VendorSettings = dict[str, Any]

NO_WEBHOOK = "none"


class CannotConnect(Exception):
    """Going on could break the operator's set-up. The text says what to do, and holds no secret."""


class Found(Struct, frozen=True):
    """The settings that connecting changes, and whatever else bears on them."""

    settings: VendorSettings
    context: dict[str, Any]


class Wish(Struct, frozen=True, kw_only=True):
    """`account_webhook` is what the operator says the account has: a URL, or `NO_WEBHOOK`."""

    webhook_url: str
    webhook_secret: str | None
    api_key: str
    options: Options
    account_webhook: str | None


class Plan(Struct, frozen=True, kw_only=True):
    settings: VendorSettings
    relay_url: str | None
    added_events: list[str]
    notes: list[str]


class Connector(ABC):
    whispers_need_key: ClassVar[bool] = False

    @abstractmethod
    def find(self, vendor_id: str) -> Exchange[Found]:
        """Read the vendor's agent."""

    @abstractmethod
    def write(self, vendor_id: str, settings: VendorSettings) -> Exchange[None]:
        """Set all of the settings in one request, so that none is ever changed without the rest."""

    @abstractmethod
    def webhook_in(self, settings: VendorSettings) -> str | None:
        """The agent's own webhook address."""

    @abstractmethod
    def plan(self, found: Found, wish: Wish) -> Plan:
        """What to set, given settings that have none of our changes. Raises `CannotConnect`."""


def restored(current: Any, before: Any, applied: Sequence[Any]) -> Any:
    """`current` with our changes taken out. Whatever the operator has changed since is kept."""
    if current in applied:
        return before
    if isinstance(current, list) and any(isinstance(ours, list) for ours in applied):
        # Where there was no list the vendor's defaults held, and what we added cannot be told from them.
        added = (
            [] if before is None else [item for ours in applied for item in ours or () if item not in before]
        )
        return [item for item in current if item not in added]
    if not isinstance(current, dict):
        return current
    earlier = before if isinstance(before, dict) else {}
    fields = {
        name: restored(
            value, earlier.get(name), [ours.get(name) for ours in applied if isinstance(ours, dict)]
        )
        for name, value in current.items()
    }
    return {name: value for name, value in fields.items() if value is not None or name in earlier}
