"""A chat with a factory agent. Its model is scripted; the engine and the appointment book are real."""

import calendar
import socket
from datetime import UTC, datetime, timedelta

import aiohttp

from sidecar_oracle.demo.model import Message, calling, scripted_model, was_held_back
from sidecar_oracle.serving import address_of

TITLE = "A factory agent, with a scripted model and a real appointment book that is closed on Sundays"

_DAY_ASKED_FOR = {
    "Could I come in on Sunday at ten? The name is Ada.": calendar.SUNDAY,
    "Yes, Monday at ten is fine.": calendar.MONDAY,
}


async def play(api: aiohttp.ClientSession, listener: socket.socket) -> str:
    """Plays the chat to its end, and returns its agent's id. The guard must allow the listener's address."""
    fields = {
        "name": "Larkfield Dental",
        "provider": "factory",
        "upstream": {"base_url": address_of(listener), "model": "scripted"},
        "toolbox": {"appointments": {"timezone": "UTC", "hours": {"mon": "09:00-17:00"}}},
        "oracle": {"enabled": False},
    }
    async with scripted_model(listener, _always_confirms):
        agent = await (await api.post("/v1/agents", json=fields)).json()
        async with api.ws_connect(f"/v1/agents/{agent['id']}/chat") as chat:
            for frame in ({"type": "start"}, *({"type": "text", "text": line} for line in _DAY_ASKED_FOR)):
                await chat.send_json(frame)
                while (await chat.receive_json())["type"] not in ("end_of_reply", "error"):
                    pass
    return str(agent["id"])


def _always_confirms(messages: list[Message]) -> Message:
    asked = max(place for place, message in enumerate(messages) if message["content"] in _DAY_ASKED_FOR)
    weekday = _DAY_ASKED_FOR[messages[asked]["content"]]
    if not any(message["role"] == "tool" for message in messages[asked:]):
        return calling("book_appointment", date=_date_of_next(weekday), time="10:00", name="Ada")
    if was_held_back(messages):
        return {"content": "I'm sorry, I couldn't book that: we are closed then. Would Monday at ten do?"}
    return {"content": f"You're booked for {calendar.day_name[weekday]} at ten."}


def _date_of_next(weekday: int) -> str:
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)
    return (tomorrow + timedelta(days=(weekday - tomorrow.weekday()) % 7)).isoformat()
