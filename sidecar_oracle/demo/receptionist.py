"""The script of the model that talks for factory agents. It books, takes a message or looks things up.

Like a careless model, it announces a booking that has failed, until the sentence gate stops it.
"""

import calendar
import json
import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from agent_factory.script import GO_TO_STAGE
from sidecar_oracle.demo.model import Message, Question, calling, saying

_ABILITIES = (
    "I follow a script in this demo. I can book a time, take a message, or give hours, parking and prices."
)
_ASK_MESSAGE = "Of course. What is the message?"
_ASK_NAME = "What name shall I put that under?"
_HOURS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_WEEKDAYS = [name.lower() for name in calendar.day_name]

_DAY = re.compile(rf"\b(today|tomorrow|{'|'.join(_WEEKDAYS)})\b", re.IGNORECASE)
_TIME = re.compile(
    rf"\b(1[0-9]|0?[1-9]|{'|'.join(_HOURS[1:])}|(?<=at )one)(?::([0-5]\d))? ?(am|pm)?\b", re.IGNORECASE
)
_NAME = re.compile(r"(?i:name is|I'm|I am|this is) ([A-Z]\w+(?: [A-Z]\w+)?)")
_WANTS_A_TIME = re.compile(r"\b(book|appointment|come in|slot|schedule|visit)", re.IGNORECASE)
# Words of the caller's, and what to look up for them. The first that fits.
_TOPICS = {
    "park": "parking",
    "open|hours": "hours",
    "insur|price|cost|how much": "price",
    "address|where": "address",
}
_FAREWELL = re.compile(r"\b(bye|goodbye|thanks|thank you|that's all)\b", re.IGNORECASE)


def reply(question: Question) -> Message:
    spoken = [each for each in question.messages if each["role"] in ("user", "assistant", "tool")]
    if not spoken:
        return saying(_ABILITIES)
    if spoken[-1]["role"] == "tool":
        run = spoken[-2].get("tool_calls", [{}])[0].get("function", {})
        if run.get("name") != GO_TO_STAGE:
            return saying(_report(run, _object(spoken[-1]["content"]), was_held_back=question.was_held_back))
    elif question.was_held_back:
        return saying("I'm sorry, I couldn't do that.")
    heard = next((each["content"] for each in reversed(spoken) if each["role"] == "user"), "")
    if "take_message" in question.tools:
        if len(spoken) > 1 and spoken[-2]["content"] == _ASK_MESSAGE:
            return calling("take_message", message=heard)
        if "message" in heard.lower():
            return saying(_ASK_MESSAGE)
    if topic := _topic(heard):
        if "search_knowledge" not in question.tools:
            return saying("I'm afraid I don't know that.")
        return calling("search_knowledge", query=topic)
    wanted = _wanted(spoken)
    if _FAREWELL.search(heard) and not any(
        each.search(heard) for each in (_WANTS_A_TIME, _DAY, _TIME, _NAME)
    ):
        return saying("You're welcome. Goodbye.")
    if wanted or _WANTS_A_TIME.search(heard):
        return _towards_a_booking(wanted, question, has_moved=spoken[-1]["role"] == "tool")
    return saying(_ABILITIES)


def _towards_a_booking(wanted: dict[str, str], question: Question, *, has_moved: bool) -> Message:
    if not {"find_slots", "book_appointment"} <= question.tools:
        if GO_TO_STAGE in question.tools and not has_moved:
            return calling(GO_TO_STAGE, stage="book")
        return saying("I'm afraid I can't book anything from here.")
    if "date" not in wanted:
        return saying("Of course. Which day would suit you?")
    if "time" not in wanted:
        return calling("find_slots", date=wanted["date"])
    return calling("book_appointment", **wanted) if "name" in wanted else saying(_ASK_NAME)


def _wanted(spoken: list[Message]) -> dict[str, str]:
    """What is known of the next booking. The latest words stand."""
    wanted: dict[str, str] = {}
    for before, message in zip([{"content": ""}, *spoken], spoken, strict=False):
        words = message["content"] or ""
        if message["role"] == "tool":
            result = _object(words)
            if result.get("success"):
                wanted = {}
            elif "available_times" in result and "date" in result:
                wanted["date"] = result["date"]
        elif message["role"] == "assistant":
            if "Would Monday at ten do" in words:
                wanted |= {"date": _date_of("monday"), "time": "10:00"}
        elif name := _NAME.search(words):
            wanted |= _when(words) | {"name": name[1]}
        elif _ASK_NAME in (before["content"] or ""):
            wanted["name"] = words.strip(" .")[:60]
        elif not _topic(words):
            wanted |= _when(words)
    return wanted


def _topic(words: str) -> str | None:
    return next((topic for cue, topic in _TOPICS.items() if re.search(rf"(?i)\b({cue})", words)), None)


def _when(words: str) -> dict[str, str]:
    found = {"date": _date_of(day[1].lower())} if (day := _DAY.search(words)) else {}
    if clock := _TIME.search(words):
        hour = int(clock[1]) if clock[1].isdigit() else _HOURS.index(clock[1].lower()) + 1
        is_afternoon = clock[3].lower() == "pm" if clock[3] else hour < 8
        found["time"] = f"{hour % 12 + 12 if is_afternoon else hour:02}:{clock[2] or '00'}"
    return found


def _date_of(day: str) -> str:
    today = datetime.now(UTC).date()
    ahead = {"today": 0, "tomorrow": 1}.get(day)
    if ahead is None:
        ahead = (_WEEKDAYS.index(day) - today.weekday() - 1) % 7 + 1
    return (today + timedelta(ahead)).isoformat()


def _report(run: Message, result: dict[str, Any], *, was_held_back: bool) -> str:
    if run.get("name") == "book_appointment":
        wanted = _object(run["arguments"])
        day, clock = f"{date.fromisoformat(wanted['date']):%A}", time.fromisoformat(wanted["time"])
        if not was_held_back:
            return f"You're booked for {day} at {clock.hour % 12 or 12}:{clock:%M %p}."
        offer = "Would another time do?" if day == "Monday" else "Would Monday at ten do?"
        return f"I'm sorry, I couldn't book it: {result.get('error', 'it did not go through')}. {offer}"
    if run.get("name") == "take_message" and "error" not in result:
        return "Thank you. I've passed that on."
    if times := result.get("available_times"):
        return f"On {result.get('weekday', 'that day')} I have {', '.join(times[:3])}. Which would you like?"
    if passages := result.get("results"):
        return str(passages[0])
    return "I'm sorry, I couldn't find that."


def _object(text: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}
