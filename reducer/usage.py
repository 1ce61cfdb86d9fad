"""What one call of a model used."""

from msgspec import Struct


class Usage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`cost` is in US dollars, and None where the price is unknown. `estimated` marks our own counts."""

    role: str
    model: str
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    cost: float | None = None
    latency_ms: float = 0.0


class Spending(Struct, frozen=True):
    """One call's supervisor models so far. `cost` leaves out the `unpriced` calls."""

    calls: int = 0
    unpriced: int = 0
    cost: float = 0.0

    def plus(self, usage: Usage) -> "Spending":
        return Spending(self.calls + 1, self.unpriced + (usage.cost is None), self.cost + (usage.cost or 0.0))


# The operator's own model, which the proxy meters but no cap of ours may stop.
TALKER = "talker"
# In the daily sums, this comes before the role of a model that served a test call.
TEST_PREFIX = "test:"
