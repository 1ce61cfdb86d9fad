"""Two weeks of unsupervised calls, uploaded as Vapi's records of them."""

import asyncio
import json

from sidecar_oracle.demo.bookings import DENTIST, RESTAURANT, Luck, Trade, book
from sidecar_oracle.demo.call import Fields
from sidecar_oracle.demo.cast import Cast
from sidecar_oracle.demo.stage import Stage
from sidecar_oracle.demo.vendor import VapiCall

_DAY = 86_400
# For each day up to yesterday, its calls, and how many of their bookings failed.
_CALLS = (4, 5, 3, 4, 5, 4, 4, 5, 3, 4, 5, 4, 5, 4)
_FAILURES = (1, 0, 0, 1, 1, 2, 1, 1, 0, 0, 1, 0, 0, 0)


async def upload_past_calls(stage: Stage, cast: Cast) -> None:
    await asyncio.gather(_upload(stage, cast.dentist, DENTIST), _upload(stage, cast.restaurant, RESTAURANT))


async def _upload(stage: Stage, agent: Fields, trade: Trade) -> None:
    records = []

    async def keep(webhook: Fields) -> None:
        if webhook["message"]["type"] == "end-of-call-report":
            records.append(json.dumps(webhook))

    for day, (count, failures) in enumerate(zip(_CALLS, _FAILURES, strict=True)):
        for place in range(count):
            call = VapiCall(stage.number(), keep, stage.stand_ins)
            call.began = call.now = (
                call.now - (len(_CALLS) - day - (place + stage.random.random()) / 50) * _DAY
            )
            luck = Luck(fails=place < failures, moves=stage.random.random() < 0.05)
            await book(call, trade, luck, stage.random)
    path = f"/agents/{agent['id']}/imports"
    await stage.request("POST", path, params={"name": "past-calls.jsonl"}, data="\n".join(records))
