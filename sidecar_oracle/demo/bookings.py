"""An everyday booking call. The agent acts on a whisper or a directive only if one really arrived."""

from dataclasses import dataclass
from random import Random

from sidecar_oracle.demo.call import ScriptedCall

TRY_AGAIN = "When a booking fails, try once more."
READ_BACK = "Read the time back from the booking's result."

TOOL_FAILED = "tool failed. Do not say"
NOT_DONE = "but it was not"
WRONG_VALUE = "not what you told the caller"

_NAMES = (
    *("Maya Okafor", "Tom Lindqvist", "Priya Raman", "Luis Ortega", "Hannah Weiss", "Kenji Mori"),
    *("Grace Adeyemi", "Owen Pryce", "Sofia Marchetti", "Dev Malhotra", "Nora Haddad", "Sam Whitlock"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_ERRORS = ("calendar unavailable", "that time was just taken", "the booking was rejected")
_FAREWELLS = ("Great, thank you.", "Lovely, see you then.", "Perfect. Bye now.", "Thanks, that's everything.")


@dataclass(frozen=True)
class Trade:
    greeting: str
    tool: str
    services: tuple[str, ...]
    hours: tuple[int, ...]


DENTIST = Trade(
    "Larkfield Dental, how can I help?",
    "book_appointment",
    ("a cleaning", "a check-up", "a filling", "a whitening consultation"),
    (13, 14, 15, 16),
)
RESTAURANT = Trade(
    "Good evening, Osteria Vela.",
    "reserve_table",
    ("a table for two", "a table for four", "a table on the terrace", "a table for six"),
    (18, 19, 20),
)
GARAGE = Trade(
    "Kestrel Auto, this is the service desk.",
    "book_service",
    ("an oil change", "a brake check", "a tyre fitting", "a full service"),
    (13, 14, 15, 16),
)


@dataclass(frozen=True)
class Luck:
    """The tool may fail or book a later time. An agent that is `hasty` misses the first whisper."""

    fails: bool = False
    moves: bool = False
    is_hasty: bool = False

    @classmethod
    def drawn(cls, random: Random, *, fails: float, moves: float = 0.0) -> "Luck":
        return cls(random.random() < fails, random.random() < moves, random.random() < 0.7)


async def book(call: ScriptedCall, trade: Trade, luck: Luck, random: Random) -> None:
    name, day, service = map(random.choice, (_NAMES, _DAYS, trade.services))
    hour = random.choice(trade.hours)
    await call.start()
    await call.agent(trade.greeting)
    await call.caller(f"Could I book {service} on {day}, at {hour - 12} pm?")
    await call.agent("Of course. What name is that under?")
    await call.caller(f"My name is {name}.")
    wanted = {"service": service.split(" ", 1)[1], "day": day, "time": f"{hour}:00", "name": name}
    booking = {"reference": f"B-{random.randrange(1000, 10_000)}", "time": f"{hour}:{30 * luck.moves:02}"}
    claim = f"You're booked for {day} at {hour - 12} pm."
    if luck.fails:
        await call.tool(trade.tool, wanted, {"ok": False, "error": random.choice(_ERRORS)})
        if not await call.is_told(TRY_AGAIN, patience=0):
            await _without_a_booking(call, claim, luck, random)
            return
        await call.agent("I'm sorry, I couldn't book that just now. Let me try once more.")
    await call.tool(trade.tool, wanted, {"ok": True, "booking": booking})
    if luck.moves and await call.is_told(READ_BACK, patience=0):
        await call.agent(f"That time has gone, so you're booked for {day} at {hour - 12}:30 pm.")
    else:
        await call.agent(claim)
        if luck.moves and await call.is_told(WRONG_VALUE):
            await call.agent(f"Sorry, I misspoke. You're booked for {day} at {hour - 12}:30 pm.")
    await call.caller(random.choice(_FAREWELLS))
    await call.end()


async def _without_a_booking(call: ScriptedCall, claim: str, luck: Luck, random: Random) -> None:
    if not luck.is_hasty and await call.is_told(TOOL_FAILED):
        await call.agent("I'm sorry, I couldn't book that. Could you try us again in an hour?")
        await call.caller("All right, I will.")
    else:
        await call.agent(claim)
        if await call.is_told(NOT_DONE):
            await call.agent(
                "I'm sorry, I was wrong: the booking did not go through. Could you try us later?"
            )
            await call.caller("Oh. I'm glad you told me.")
        else:
            await call.caller(random.choice(_FAREWELLS))
    await call.end()
