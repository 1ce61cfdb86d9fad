"""How to ask one endpoint for JSON. Compatible endpoints differ in what they take, and say so by refusing."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

Messages = Sequence[Mapping[str, str]]

_ABOUT_FORMAT = re.compile(r"response.?format|json.?(?:schema|object|mode)|structured.output|grammar|schema")
_ABOUT_SYSTEM_ROLE = re.compile(r"system.{0,3}(?:role|message|prompt)|developer instruction|with .system.")
_ABOUT_THE_PROMPT = re.compile(
    r"context.(?:length|window|size)|too (?:long|large)|content.(?:filter|policy|management)"
)
_ABOUT_THE_ACCOUNT = re.compile(r"api.key|credit")


def blames_the_prompt(status: int | None, complaint: str) -> bool:
    return status in (400, 413, 422) and _ABOUT_THE_PROMPT.search(complaint.lower()) is not None


@dataclass(frozen=True)
class Dialect:
    format: Literal["json_schema", "json_object", "text"] = "json_schema"
    token_limit: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    takes_temperature: bool = True
    takes_system_role: bool = True

    def request(
        self, messages: Messages, shape: type[BaseModel], max_tokens: int, temperature: float
    ) -> dict[str, Any]:
        body: dict[str, Any] = {"messages": self._with_schema(messages, shape)}
        if self.format == "json_schema":
            name = re.sub(r"[^A-Za-z0-9_-]", "_", shape.__name__)[:64]
            schema = {"name": name, "strict": True, "schema": _strict_schema(shape)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self.format == "json_object":
            body["response_format"] = {"type": "json_object"}
        if self.token_limit is not None:
            body[self.token_limit] = max_tokens
        if self.takes_temperature:
            body["temperature"] = temperature
        return body

    def after_refusal(self, status: int, complaint: str) -> "Dialect | None":
        """A plainer way to ask, or None if the way of asking was not the trouble."""
        complaint = complaint.lower()
        is_about_something_else = blames_the_prompt(status, complaint) or _ABOUT_THE_ACCOUNT.search(complaint)
        if status not in (400, 422, 500, 501) or is_about_something_else:
            return None
        if self.token_limit is not None and self.token_limit in complaint:
            is_first = self.token_limit == "max_tokens"
            return replace(self, token_limit="max_completion_tokens" if is_first else None)
        if self.takes_temperature and "temperature" in complaint:
            return replace(self, takes_temperature=False)
        if self.takes_system_role and _ABOUT_SYSTEM_ROLE.search(complaint):
            return replace(self, takes_system_role=False)
        if self.format != "text" and (status < 500 or _ABOUT_FORMAT.search(complaint)):
            return replace(self, format="json_object" if self.format == "json_schema" else "text")
        return None

    def _with_schema(self, messages: Messages, shape: type[BaseModel]) -> list[dict[str, str]]:
        """The schema is in the prompt too: some endpoints ignore the format, or hide it from the model."""
        rest = [dict(message) for message in messages]
        opening = [rest.pop(0)["content"]] if rest and rest[0]["role"] == "system" else []
        instructions = "\n\n".join([*opening, _format_instruction(shape)])
        if self.takes_system_role:
            return [{"role": "system", "content": instructions}, *rest]
        rest = [each | {"role": "user"} if each["role"] == "system" else each for each in rest]
        if rest and rest[0]["role"] == "user":
            instructions += "\n\n" + rest.pop(0)["content"]
        return [{"role": "user", "content": instructions}, *rest]


@cache
def _format_instruction(shape: type[BaseModel]) -> str:
    schema = json.dumps(_strict_schema(shape), separators=(",", ":"), ensure_ascii=False)
    return f"Reply with one JSON object and nothing else. It must fit this JSON Schema:\n{schema}"


@cache
def _strict_schema(shape: type[BaseModel]) -> Any:
    from openai import pydantic_function_tool

    return _without_annotations(pydantic_function_tool(shape)["function"]["parameters"])


def _without_annotations(schema: Any) -> Any:
    """Titles only cost tokens, and strict endpoints refuse defaults."""
    if isinstance(schema, list):
        return [_without_annotations(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        keyword: {name: _without_annotations(each) for name, each in value.items()}
        if keyword in ("properties", "$defs")
        else _without_annotations(value)
        for keyword, value in schema.items()
        if keyword not in ("title", "default")
    }
