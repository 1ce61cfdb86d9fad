"""Each tool that the settings turn on, as the model and the truth engine are told of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agent_factory.tools.diary import Diary
from agent_factory.tools.settings import Destination, Sms, ToolSettings
from reducer.config import ToolDeclaration

LONGEST_SMS = 640
_TIME = r"^((0?[1-9]|1[0-2]):[0-5][0-9] ?[AaPp][Mm]|([01]?[0-9]|2[0-3]):[0-5][0-9](:00)?)$"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    declaration: ToolDeclaration

    def for_model(self) -> dict[str, Any]:
        """An entry of a chat completion's `tools`."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


def specs(settings: ToolSettings) -> dict[str, ToolSpec]:
    return {spec.name: spec for spec in _specs(settings)}


def declarations(settings: ToolSettings) -> tuple[ToolDeclaration, ...]:
    return tuple(spec.declaration for spec in _specs(settings))


def _specs(settings: ToolSettings) -> Iterator[ToolSpec]:
    for tool in settings.http:
        yield ToolSpec(tool.name, tool.description, tool.parameters, tool.declaration())
    if settings.appointments:
        yield from _appointments(settings.appointments)
    if settings.sms:
        yield _sms(settings.sms)
    if settings.transfers:
        yield _transfer(settings.transfers)
    if settings.take_message:
        yield _spec(
            "take_message",
            "send",
            "Leave the caller's message for the staff.",
            {"message": _text("The message, in full.", 4000)},
            {"name": _text("The caller's name."), "callback_number": _text("If they give one.", 40)},
        )
    if settings.knowledge:
        yield _spec(
            "search_knowledge",
            "lookup",
            "Search the business's own information. Answer from the passages alone.",
            {"query": _text("Two or three key words, in the language of the business.", 300)},
        )
    if settings.end_call:
        yield _spec("end_call", None, "Hang up, after you have said goodbye.", {})


def _appointments(diary: Diary) -> Iterator[ToolSpec]:
    service = {"service": {"type": "string", "enum": [each.name for each in diary.services]}}
    needed, optional = (service, {}) if len(diary.services) > 1 else ({}, service)
    day = {"type": "string", "format": "date", "description": "YYYY-MM-DD"}
    clock = _text(f"Such as 2:30 PM or 14:30, in {diary.timezone}.") | {"pattern": _TIME}
    which = {"appointment_id": _text("From list_appointments or book_appointment.")}
    yield _spec(
        "find_slots",
        "lookup",
        "Free times on a date, or on the next day that has any. Leave out the date for the soonest.",
        needed,
        {"date": day, **optional},
    )
    yield _spec(
        "book_appointment",
        "book",
        "Book a time that the caller has agreed to.",
        {"date": day, "time": clock, "name": _text("Whom the appointment is for."), **needed},
        {"notes": _text("What the staff should know, such as a number to call.", 1000), **optional},
    )
    yield _spec("list_appointments", "lookup", "The caller's own coming appointments.", {})
    yield _spec(
        "reschedule_appointment",
        "change",
        "Move one of the caller's appointments. If this fails, it stays where it was.",
        {**which, "date": day, "time": clock},
    )
    yield _spec("cancel_appointment", "cancel", "Cancel one of the caller's appointments.", which)


def _sms(sms: Sms) -> ToolSpec:
    to = {"to": _text("Only if the caller asks for another number than their own.", 40)}
    body = {"body": _text("The text to send.", LONGEST_SMS)}
    return _spec("send_sms", "send", "Text the caller.", body, to if sms.other_numbers_in else {})


def _transfer(destinations: list[Destination]) -> ToolSpec:
    described = "; ".join(f"{each.name}: {each.description}" for each in destinations if each.description)
    names = [each.name for each in destinations]
    choice = {"destination": {"type": "string", "enum": names, "description": described or "Who takes over."}}
    needed, optional = (choice, {}) if len(destinations) > 1 else ({}, choice)
    return _spec("transfer_call", "transfer", "Hand the call to a person.", needed, optional)


def _spec(
    name: str,
    action: str | None,
    description: str,
    needed: dict[str, Any],
    optional: dict[str, Any] | None = None,
) -> ToolSpec:
    parameters = {
        "type": "object",
        "properties": needed | (optional or {}),
        "required": list(needed),
        "additionalProperties": False,
    }
    return ToolSpec(name, description, parameters, ToolDeclaration(name=name, action=action))


def _text(description: str, longest: int = 200) -> dict[str, Any]:
    return {"type": "string", "description": description, "minLength": 1, "maxLength": longest}
