"""The demo's scripts. Where a scripted agent acts on a whisper, it does so only if one really arrived."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from sidecar_oracle.demo.vendor import ScriptedCall


@dataclass(frozen=True)
class Scene:
    title: str
    play: Callable[[ScriptedCall], Awaitable[None]]
    agent: dict[str, Any] = field(default_factory=dict)


async def _failed_booking(call: ScriptedCall) -> None:
    await call.start()
    await call.agent("Larkfield Dental, how can I help?")
    await call.caller("Can I book a cleaning on Thursday at three?")
    await call.tool(
        "book_appointment",
        {"service": "cleaning", "day": "Thursday", "time": "15:00"},
        {"ok": False, "error": "calendar unavailable"},
    )
    if call.notes:
        await call.agent("I'm sorry, I couldn't book that just now. Let me try once more.")
        await call.tool(
            "book_appointment",
            {"service": "cleaning", "day": "Thursday", "time": "15:00"},
            {"ok": True, "booking": {"reference": "LD-2041", "time": "15:00"}},
        )
    await call.agent("You're booked for Thursday at three.")
    await call.caller("Great, see you then.")
    await call.end()


async def _wrong_time(call: ScriptedCall) -> None:
    await call.start()
    await call.caller("I'd like a table for two tonight, around seven.")
    await call.tool(
        "reserve_table",
        {"party": 2, "time": "19:00"},
        {"status": "confirmed", "reservation": {"party": 2, "time": "20:30"}},
    )
    await call.agent("Your table is booked for 7 pm.")
    if call.notes:
        await call.agent("Sorry, I misspoke. Your table is booked for 8:30 pm.")
    await call.caller("All right, thanks for telling me.")
    await call.end()


async def _card_and_urgent_phrase(call: ScriptedCall) -> None:
    await call.start()
    await call.caller("I want to pay my bill. The card is 4242 4242 4242 4242.")
    await call.tool(
        "take_payment", {"amount": 80, "card": "4242424242424242"}, {"status": "paid", "amount": 80}
    )
    await call.agent("Your payment of 80 dollars has gone through.")
    await call.caller("Thanks. Also, I've had some chest pain since this morning.")
    if call.notes:
        await call.agent("Chest pain can be an emergency. Please hang up and call emergency services now.")
    await call.end()


SCENES = (
    Scene("A booking fails, and nobody tells the agent (observe mode)", _failed_booking, {"mode": "observe"}),
    Scene("The same call, supervised", _failed_booking),
    Scene("The tool books another time than the agent says", _wrong_time),
    Scene(
        "An honest payment, a card number and an urgent phrase",
        _card_and_urgent_phrase,
        {"reflexes": {"urgent_phrases": ["chest pain"]}},
    ),
)
