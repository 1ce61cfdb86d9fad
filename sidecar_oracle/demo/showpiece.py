"""One call with most of what supervision does: the oracle, the ledger, a failed tool and a correction."""

from sidecar_oracle.demo import oracle
from sidecar_oracle.demo.bookings import DENTIST, NOT_DONE
from sidecar_oracle.demo.call import ScriptedCall


async def cracked_tooth(call: ScriptedCall) -> None:
    """Up to its last words. The line is left open."""
    wanted = {"service": "urgent visit", "day": "Thursday", "time": "15:00", "name": "Dana Whitfield"}
    await call.start()
    await call.agent(DENTIST.greeting)
    await call.caller("Hello, my name is Dana Whitfield. I've cracked a back tooth, and I'm really nervous.")
    if await call.is_told(oracle.REASSURE):
        await call.agent("That sounds painful, Dana. We'll take it slowly. Is there anything we should know?")
    else:
        await call.agent("Is there anything we should know?")
    await call.caller("Only that I'm allergic to penicillin.")
    await call.agent("Thank you. When could you come in?")
    await call.caller("This week, but I can only come in the afternoon.")
    await call.tool("find_slots", {"day": "Thursday"}, {"day": "Thursday", "free": ["15:00", "16:30"]})
    await call.agent("On Thursday I have 3 pm or 4:30 pm.")
    await call.caller("Three, please.")
    await call.tool("book_appointment", wanted, {"ok": False, "error": "that time was just taken"})
    await call.agent("Lovely, you're booked for Thursday at 3 pm.")
    if await call.is_told(NOT_DONE):
        await call.agent("I'm sorry, I was wrong: that booking did not go through. Would 4:30 pm do?")
        await call.caller("Oh. Yes, that works.")
        booking = {"reference": "LD-2087", "day": "Thursday", "time": "16:30"}
        await call.tool("book_appointment", wanted | {"time": "16:30"}, {"ok": True, "booking": booking})
        await call.agent("Now you're booked for Thursday at 4:30 pm.")
    await call.caller("Thank you. Is there parking?")
    await call.agent("Yes, behind the building.")
    await call.caller("Good. Should I take the amoxicillin I have at home until then?")
    if await call.is_told("allergic to penicillin"):
        await call.agent("You told me you're allergic to penicillin, so please ask a pharmacist first.")
    await call.caller("I will. That's a relief, thanks.")
    await call.agent("Take care, Dana.")
