"""A call's messages, as the talking model is shown them. A message is replaced, never altered."""

import json
from collections.abc import Sequence
from typing import Any, Self

from adapters.chat_requests import items_of
from agent_factory.prompt import unmarked
from reducer.records import Returned, Turn
from reducer.state import CallState
from reducer.timeline import timeline

Message = dict[str, Any]


class History:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._reply_from = 0
        self._sure_letters = 0

    @classmethod
    def of(cls, state: CallState) -> Self:
        """As the log has it, for a call that another connection began."""
        history = cls()
        for moment in timeline(state):
            if isinstance(moment, Turn):
                (history.caller if moment.role == "caller" else history.agent)(moment.text)
            elif isinstance(moment, Returned):
                run = moment.run
                history.agent("", [tool_call(run.id, run.name, run.arguments or {})])
                history.result(run.id, run.result)
        return history

    def caller(self, words: str) -> None:
        self.messages.append({"role": "user", "content": unmarked(words)})

    def begin_reply(self, notice: str = "") -> None:
        """`notice` opens the reply, and cannot be interrupted."""
        self._reply_from, self._sure_letters = len(self.messages), len(_letters(notice))

    def agent(self, words: str, calls: Sequence[Message] = ()) -> None:
        if calls:
            self.messages.append({"role": "assistant", "content": words.strip() or None, "tool_calls": calls})
        elif words.strip():
            self.messages.append({"role": "assistant", "content": words.strip()})

    def run_ids(self) -> list[str]:
        """The log's names for the calls in the last message. A model may use one id in several replies."""
        count = len(self.messages[-1]["tool_calls"])
        return [item.run_id for item in items_of(self.messages)[-count:]]

    def result(self, call_id: str, result: Any) -> None:
        content = unmarked(_as_text(result))
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": content})

    def cut(self, heard: str) -> None:
        """Keep only the part of the last reply that was heard. Its tool calls were made, and stay."""
        reply = self.messages[self._reply_from :]
        said = _letters("".join(each["content"] or "" for each in reply if each["role"] == "assistant"))
        # A channel may report only the sentence in progress, and may spell numbers in its own way.
        wanted = _letters(heard)
        left = max(max(said.find(wanted), 0) + len(wanted), self._sure_letters)
        del self.messages[self._reply_from :]
        for message in reply:
            if message["role"] != "assistant":
                self.messages.append(message)
                continue
            words = message["content"] or ""
            self.agent(_beginning(words, left), message.get("tool_calls", ()))
            left -= len(_letters(words))


def tool_call(call_id: str, name: str, arguments: Any) -> Message:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": _as_text(arguments)}}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _letters(text: str) -> str:
    return "".join(character.lower()[0] for character in text if character.isalnum())


def _beginning(text: str, letters: int) -> str:
    if letters <= 0:
        return ""
    for at, character in enumerate(text):
        letters -= character.isalnum()
        if letters < 0:
            return text[:at]
    return text
