"""JSON records to calls: a platform's own record, a chat log, a page of either, or one message of a call."""

from collections.abc import Iterator
from typing import Any

import msgspec

from adapters.base import Malformed
from adapters.files import chat
from adapters.files.conversation import Conversation
from adapters.files.grouping import OpenCalls
from adapters.files.json_records import PAGE_KEYS, BadRecord, json_records
from adapters.files.results import MAX_MESSAGES, FileCall, Problem, file_call, shown
from adapters.files.text import Text
from adapters.files.webhook_log import WebhookLog, live_event_of
from adapters.registry import ADAPTERS
from reducer.config import Sight
from reducer.events import Speech, ToolCalled

FORMAT = "chat"
_WRAPPER_KEYS = (*PAGE_KEYS, "call", "body", "request", "payload")


def json_calls(text: Text, name: str) -> Iterator[FileCall | Problem]:
    loose, log = OpenCalls(), WebhookLog()
    for record in json_records(text):
        if isinstance(record, BadRecord):
            loose.lose_message()
            yield Problem(name, record.line, record.cause)
        else:
            for item in _read(record.value, name, record.line, "", loose, log):
                yield item
                if text.is_abandoned:
                    break
    yield from log.rest()
    for conversation in loose.rest():
        yield from _finish(conversation, name)


def _read(
    value: Any, name: str, line: int, where: str, loose: OpenCalls, log: WebhookLog
) -> Iterator[FileCall | Problem]:
    try:
        if call := _platform_call(value, name, line):
            yield from log.record(call)
        elif chat.is_message(value):
            yield from _loose_message(value, name, line, loose)
        elif (messages := chat.messages_of(value)) is not None and not _names_several_calls(value):
            yield from _chat_call(value, messages, name, line, where)
        elif key := live_event_of(value):
            cause = f"{where}the file has live events of call {shown(key[1])}, but not its final record"
            yield from log.live_event(key, Problem(name, line, cause))
        elif value == []:
            raise Malformed("the list holds no calls")
        elif isinstance(value, list) and isinstance(value[0], dict | list):
            for index, entry in enumerate(value):
                yield from _read(entry, name, line, f"{where}entry {index}: ", loose, log)
        elif (inner := _wrapped(value)) is not None:
            if (messages := chat.messages_of(inner)) is not None and _is_bare_chat(inner):
                yield from _chat_call(value, messages, name, line, where)
            else:
                yield from _read(inner, name, line, where, loose, log)
        else:
            raise Malformed(
                'not a call: expected a "messages" list or a platform\'s record of a finished call'
            )
    except Malformed as error:
        yield Problem(name, line, f"{where}{error}")


def _platform_call(value: Any, name: str, line: int) -> FileCall | None:
    for provider, adapter in ADAPTERS.items():
        if (past := adapter.read_past_call(value)) is not None:
            if sum(isinstance(event, Speech | ToolCalled) for event in past.events) > MAX_MESSAGES:
                raise Malformed(f"the call has more than {MAX_MESSAGES:,} messages or tool calls")
            return file_call(
                past.provider_call_id, past.events, past.sight, format=provider, file=name, line=line
            )
    return None


def _chat_call(
    record: Any, messages: list[Any], name: str, line: int, where: str
) -> Iterator[FileCall | Problem]:
    if len(messages) > MAX_MESSAGES:
        raise Malformed(f"the call has more than {MAX_MESSAGES:,} messages or tool calls")
    call_id = chat.record_id(record) or (chat.owning_call(messages[0]) if messages else None)
    conversation = Conversation(call_id, line)
    causes = []
    for index, message in enumerate(messages):
        conversation.next_message()
        try:
            chat.read_message(message, conversation)
        except Malformed as error:
            conversation.lose_message()
            causes.append(f"message {index}: {error}")
    if causes:
        others = f" (and {len(causes) - 1} more in this call)" if len(causes) > 1 else ""
        yield Problem(name, line, f"{where}{causes[0]}{others}")
    elif len(messages) > 1 and not conversation.events:
        raise Malformed('no message of the call has any words; they belong in "content"')
    sight = Sight(tool_results=conversation.has_tools or not chat.lists_tools_apart(record))
    yield from conversation.finish(sight, format=FORMAT, file=name)


def _loose_message(message: Any, name: str, line: int, loose: OpenCalls) -> Iterator[FileCall | Problem]:
    conversation = loose.next_message(chat.owning_call(message), line, len(msgspec.json.encode(message)))
    try:
        chat.read_message(message, conversation)
    except Malformed as error:
        conversation.lose_message()
        yield Problem(name, line, str(error))
    for complete in loose.overflow():
        yield from _finish(complete, name)


def _finish(conversation: Conversation, name: str) -> Iterator[FileCall | Problem]:
    return conversation.finish(Sight(), format=FORMAT, file=name)


def _names_several_calls(value: Any) -> bool:
    """A table saved as JSON is one list with the messages of many calls."""
    if not isinstance(value, list):
        return False
    return len({chat.owning_call(message) for message in value if chat.is_speech(message)} - {None}) > 1


def _is_bare_chat(value: Any) -> bool:
    """Whether the id, if there is one, is on the wrapper."""
    if isinstance(value, list):
        return not _names_several_calls(value)
    return chat.record_id(value) is None and not any(
        adapter.read_past_call(value) for adapter in ADAPTERS.values()
    )


def _wrapped(value: Any) -> Any:
    fields = chat.fields_of(value)
    return next((fields[key] for key in _WRAPPER_KEYS if isinstance(fields.get(key), dict | list)), None)
