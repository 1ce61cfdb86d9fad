"""What an operator would have set up or run into: webhooks, keys, refused requests and call backs."""

import json
from itertools import count

from aiohttp import web

from sidecar_oracle.demo.call import Fields
from sidecar_oracle.demo.cast import Cast
from sidecar_oracle.demo.stage import Stage
from sidecar_oracle.demo.vendor import RETELL_KEY, retell_signature

_OPEN_CALL_BACKS_PER_AGENT = 2


def receiver_routes() -> list[web.RouteDef]:
    """The CRM turns its first request away, so that one delivery has two attempts."""
    requests = count()

    async def chat(_: web.Request) -> web.Response:
        return web.Response()

    async def crm(_: web.Request) -> web.Response:
        return web.Response(status=200 if next(requests) else 503)

    return [web.post("/hooks/chat", chat), web.post("/hooks/crm", crm)]


async def add_webhooks(stage: Stage, cast: Cast) -> None:
    await stage.post(
        "/webhooks",
        url=f"{stage.stand_ins}/hooks/crm",
        description="CRM (a stand-in)",
        events=["call.graded", "call.false_claim"],
        agents=[cast.dentist["id"], cast.restaurant["id"]],
        false_claim_wait_seconds=0,
    )
    await stage.post(
        "/webhooks",
        url=f"{stage.stand_ins}/hooks/chat",
        description="Front desk alerts (a stand-in for Slack)",
        events=["call.urgent_phrase", "call.human_request", "directive.promoted", "directive.rolled_back"],
        format="slack",
    )


async def add_keys(stage: Stage) -> None:
    old = await stage.post("/keys", name="Old laptop")
    await stage.post("/keys", name="Reporting job")
    await stage.request("DELETE", f"/keys/{old['id']}")


async def send_refused_requests(stage: Stage, agent: Fields) -> None:
    """Signatures made with the wrong key, a URL that was cut short, and a body that is not JSON."""
    url, body = agent["webhook_url"], json.dumps({"event": "call_started", "call": {"call_id": "x"}}).encode()
    for address, sent, key in (
        *[(url, body, "last year's key")] * 3,
        (url[:-4], body, RETELL_KEY),
        (url, body[:-2], RETELL_KEY),
    ):
        signed = retell_signature(sent, key)
        (await stage.wire.post(address, data=sent, headers=signed, raise_for_status=False)).release()


async def call_most_callers_back(stage: Stage, cast: Cast) -> None:
    for agent in cast:
        waiting = await stage.get("/calls", agent=agent["id"], call_back="open", limit=1000)
        for call in waiting["data"][_OPEN_CALL_BACKS_PER_AGENT:]:
            await stage.request("PUT", f"/calls/{call['id']}/call-back")
