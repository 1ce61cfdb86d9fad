"""Reading a chat completion, and finding the answer in what the model wrote."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, TypeVar

from msgspec import Meta, Struct
from pydantic import BaseModel, ValidationError

from adapters.payload import decode_json

Shape = TypeVar("Shape", bound=BaseModel)
Count = Annotated[int, Meta(ge=0, lt=2**31)]

_MOST_CANDIDATES = 50
_OBJECT_START = re.compile(r'\{\s*["}]')
_REASONING_START = re.compile(r"\s*<(?:think|thinking|thought|reasoning)>")
_REASONING_END = re.compile(r"</(?:think|thinking|thought|reasoning)>")


class _Part(Struct):
    type: str = "text"
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class Choice(Struct):
    message: _Message
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        content = self.message.content or ""
        if isinstance(content, str):
            return content
        return "".join(part.text for part in content if part.type == "text")


class _PromptDetails(Struct):
    cached_tokens: Count | None = None


class Counts(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None
    prompt_tokens_details: _PromptDetails | None = None

    @property
    def cached(self) -> int:
        return (self.prompt_tokens_details and self.prompt_tokens_details.cached_tokens) or 0

    @property
    def output(self) -> int:
        """Some endpoints count reasoning, which is billed as output, in the total alone."""
        return max(self.completion_tokens or 0, (self.total_tokens or 0) - (self.prompt_tokens or 0))


class Completion(Struct):
    choices: Annotated[list[Choice], Meta(min_length=1)]
    usage: Counts | None = None


def read_answer(text: str, shape: type[Shape]) -> Shape:
    """The last object that fits, outside any reasoning. Raises ValueError. Nothing is repaired or guessed."""
    cause = "the reply holds no JSON object"
    for candidate in reversed(list(_objects(_after_reasoning(text)))):
        try:
            fields = decode_json(candidate)
            if shape.model_fields.keys().isdisjoint(fields):
                cause = "the reply has none of the schema's fields"
                continue
            return shape.model_validate_json(json.dumps(fields))
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            place = ".".join(str(part)[:40] for part in first["loc"]) or "the object"
            cause = f"the reply does not fit the schema: {place}: {first['msg']}"
    raise ValueError(cause)


def _after_reasoning(text: str) -> str:
    # A bare object may quote such a tag from the call. Some templates open the tag in the prompt.
    if text.lstrip().startswith(("{", "```")):
        return text
    if end := _REASONING_END.search(text):
        return text[end.end() :]
    return "" if _REASONING_START.match(text) else text


def _objects(text: str) -> Iterator[str]:
    """The outermost objects. What lies within a broken one is not an answer."""
    decoder, position = json.JSONDecoder(), 0
    for _ in range(_MOST_CANDIDATES):
        if (start := _OBJECT_START.search(text, position)) is None:
            return
        try:
            _, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, start.end())
        except (RecursionError, ValueError):
            return
        else:
            yield text[start.start() : position]
