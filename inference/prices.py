"""What tokens cost: a shipped table, with the operator's own file laid over it."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import Meta, Struct

_SHIPPED = Path(__file__).with_name("prices.toml")
_SNAPSHOT_DATE = re.compile(r"-20\d\d-?\d\d-?\d\d$")
_VENDOR_PREFIX = re.compile(r"^(?:openai|anthropic|google|gemini|models|x-ai|xai)/")

Dollars = Annotated[float, Meta(ge=0, le=1e6)]


class Price(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """US dollars for a million tokens, in prompts of `up_to` tokens or fewer."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None
    up_to: Annotated[int, Meta(gt=0)] | None = None


class Prices:
    def __init__(self, table: Mapping[str, Price]) -> None:
        self._table = {name.lower(): price for name, price in table.items()}

    @classmethod
    def load(cls, overrides: Path | None = None) -> Self:
        """Raises ValueError, naming the fault, if the operator's file cannot be used."""
        return cls(_read(_SHIPPED) | (_read(overrides) if overrides else {}))

    def __call__(
        self, model: str, input_tokens: int, output_tokens: int, cached_input_tokens: int = 0
    ) -> float | None:
        """The cost in US dollars, or None if it is unknown. `input_tokens` includes the cached ones."""
        price = self.find(model)
        if price is None or (price.up_to is not None and input_tokens > price.up_to):
            return None
        cached = min(cached_input_tokens, input_tokens)
        cached_rate = price.input if price.cached_input is None else price.cached_input
        millionths = (
            (input_tokens - cached) * price.input + cached * cached_rate + output_tokens * price.output
        )
        return round(millionths / 1e6, 10)

    def find(self, model: str) -> Price | None:
        """By the exact name, or else without a vendor's prefix or a snapshot's date. Never by likeness."""
        exact = model.lower()
        bare = _VENDOR_PREFIX.sub("", exact)
        names = (exact, bare, _SNAPSHOT_DATE.sub("", bare))
        return next((self._table[name] for name in names if name in self._table), None)


def _read(file: Path) -> dict[str, Price]:
    try:
        document = tomllib.loads(file.expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ValueError(f"cannot read {file}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{file} is not TOML: {error}") from None
    table = {}
    for name, entry in document.items():
        try:
            table[name] = msgspec.convert(entry, Price)
        except msgspec.ValidationError as error:
            raise ValueError(
                f"{file}, {name}: {error}. An entry reads "
                '"model-name" = { input = 0.4, output = 1.6 }, with the name in quotes'
            ) from None
    return table
