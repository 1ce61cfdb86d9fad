"""Every platform, by the name that an agent's `provider` uses."""

from adapters.base import Adapter

ADAPTERS: dict[str, Adapter] = {}
