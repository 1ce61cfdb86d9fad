from pydantic import Field

from agent_factory.fields import Strict


class Caps(Strict):
    """A cap that is reached stops supervisor models and leaves the reflexes on. Days are UTC.

    `per_call` and `per_day` are in US dollars, and cannot see a model that has no price. The caps on the
    number of model calls hold for any model.
    """

    per_call: float | None = Field(default=None, ge=0)
    per_day: float | None = Field(default=None, ge=0)
    model_calls_per_call: int | None = Field(default=None, ge=0)
    model_calls_per_day: int | None = Field(default=None, ge=0)
