"""The tools' part of an agent's definition."""

from collections import Counter
from typing import Annotated, Any, Self

import phonenumbers
from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from agent_factory.fields import Name, Sentence, Strict, Url
from agent_factory.tools.diary import Diary
from agent_factory.tools.numbers import PhoneNumber
from agent_factory.tools.schemas import checked_schema
from agent_factory.tools.signing import signing_key
from reducer.config import ToolDeclaration
from reducer.truth.tools import check_declarations

LONGEST_KNOWLEDGE = 200_000
BUILT_IN_NAMES = (
    "find_slots",
    "book_appointment",
    "list_appointments",
    "reschedule_appointment",
    "cancel_appointment",
    "send_sms",
    "transfer_call",
    "take_message",
    "search_knowledge",
    "end_call",
)


class HttpTool(Strict):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
    description: Sentence
    url: Url
    parameters: Annotated[dict[str, Any], AfterValidator(checked_schema)] = {
        "type": "object",
        "properties": {},
    }
    timeout_seconds: float = Field(default=8, ge=0.1, le=30)
    action: str | None = None
    writes: bool | None = None
    success: Sentence | None = None
    failure: Sentence | None = None
    pending: Sentence | None = None

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.name.casefold() in BUILT_IN_NAMES:
            raise ValueError(f"{self.name} is the name of a built-in tool")
        check_declarations([self.declaration()])
        return self

    def declaration(self) -> ToolDeclaration:
        return ToolDeclaration(**self.model_dump(include=set(ToolDeclaration.__struct_fields__)))


class Sms(Strict):
    """Texts go to the person on the call, or to any number in the countries listed."""

    other_numbers_in: list[str] = Field(default=[], max_length=250)
    most_per_call: int = Field(default=3, ge=1, le=10)

    @field_validator("other_numbers_in")
    @classmethod
    def _countries(cls, countries: list[str]) -> list[str]:
        if not phonenumbers.SUPPORTED_REGIONS.issuperset(countries):
            raise ValueError("must be two-letter country codes in capitals, such as US")
        return countries


class Destination(Strict):
    name: Name
    number: PhoneNumber
    description: Sentence | None = None


class ToolSettings(Strict):
    http: list[HttpTool] = Field(default=[], max_length=50)
    signing_secret: str | None = Field(default=None, exclude=True, repr=False)
    appointments: Diary | None = None
    sms: Sms | None = None
    transfers: list[Destination] = Field(default=[], max_length=50)
    take_message: bool = True
    knowledge: Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_KNOWLEDGE)] = ""
    end_call: bool = True

    @field_validator("signing_secret")
    @classmethod
    def _usable_secret(cls, secret: str | None) -> str | None:
        if secret is not None:
            signing_key(secret)
        return secret

    @field_validator("http", "transfers")
    @classmethod
    def _distinct(cls, named: list[Any]) -> list[Any]:
        for name, count in Counter(each.name.casefold() for each in named).items():
            if count > 1:
                raise ValueError(f"the name {name!r} is used twice")
        return named

    def urls(self) -> dict[str, str]:
        return {f"http.{index}.url": tool.url for index, tool in enumerate(self.http)}

    def secret_fields(self) -> dict[str, Any]:
        return {"signing_secret": self.signing_secret}

    def missing_secrets(self) -> dict[str, str]:
        """Why each is needed, by field. No validator can ask this, since a dump has no secrets."""
        if self.http and self.signing_secret is None:
            return {"signing_secret": "is needed to sign HTTP tools; `openssl rand -base64 32` makes one"}
        return {}
