"""Every platform, by the name that an agent's `provider` uses."""

from typing import Any

from adapters.base import Adapter
from adapters.generic import Generic
from adapters.vapi import Vapi

_ALL: list[Adapter[Any]] = [
    Vapi(),
    Generic(),
]
ADAPTERS = {adapter.name: adapter for adapter in _ALL}
