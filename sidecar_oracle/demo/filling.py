"""What the console shows beyond the terminal's scenes, and the live calls that follow."""

import asyncio

from inference.prices import Prices
from sidecar_oracle.demo import billing, evaluation, factory, improvement, operations, proxy
from sidecar_oracle.demo.bookings import DENTIST, RESTAURANT, Luck, book
from sidecar_oracle.demo.cast import Cast
from sidecar_oracle.demo.showpiece import cracked_tooth
from sidecar_oracle.demo.stage import Stage

_LUCKS = (Luck(), Luck(fails=True), Luck(moves=True), Luck(), Luck(fails=True, is_hasty=True))
_MOST_LIVE_CALLS = 100
_SECONDS_BETWEEN_LIVE_CALLS = 15


async def fill_console(stage: Stage, cast: Cast, prices: Prices) -> None:
    """The calls that are most worth opening come last, and so head the list."""
    await asyncio.gather(
        improvement.carry_on(stage, cast.garage),
        factory.run_tests(stage, cast.physio),
        factory.prepare_channels(stage, cast.physio),
        evaluation.store_evaluation(stage, prices),
        operations.add_keys(stage),
        operations.send_refused_requests(stage, cast.utility),
    )
    await asyncio.gather(billing.play(stage, cast.utility), operations.call_most_callers_back(stage, cast))
    for luck in _LUCKS:
        await book(stage.call(cast.restaurant), RESTAURANT, luck, stage.random)
    for lines in (factory.MESSAGE, factory.QUESTIONS):
        await factory.chat(stage, cast.physio, lines)
    await proxy.long_call(stage, cast.clinic)
    await cracked_tooth(call := stage.call(cast.dentist))
    # The distiller and the oracle do not read a call that has ended.
    [live] = (await stage.get("/calls", provider_call_id=call.id))["data"]
    await stage.until(f"/calls/{live['id']}", lambda call: call["belief"]["emotion"] == "relieved")
    await stage.until(
        f"/calls/{live['id']}/ledger", lambda kept: any("4:30" in each["value"] for each in kept["entries"])
    )
    await call.end()
    await stage.graded(cast.dentist, call.id)


async def play_live_calls(stage: Stage, cast: Cast) -> None:
    """At speaking pace, one at a time. They stop if the visitor deletes the agent or rotates its URL."""
    for number in range(_MOST_LIVE_CALLS):
        call = stage.call(cast.dentist, is_slow=True)
        if number % 2:
            await book(call, DENTIST, _LUCKS[number // 2 % len(_LUCKS)], stage.random)
        else:
            await cracked_tooth(call)
            await call.end()
        await asyncio.sleep(_SECONDS_BETWEEN_LIVE_CALLS)
