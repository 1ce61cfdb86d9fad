"""Exchanging an API key or a one-time link for a session, and ending one."""

import re
from urllib.parse import parse_qsl
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from console.frame.page import Page, PageDep
from console.frame.session import drop_session, keep_session, refuse_other_sites, session_of, signed_in
from control_plane.accounts.keys import KeyHolder
from control_plane.accounts.sessions import Sessions
from control_plane.audit_trail.entries import Entry, write
from control_plane.limits import MAX_API_BYTES
from control_plane.node import Node
from control_plane.web.bodies import read_body
from control_plane.web.dependencies import NodeDep, node_of, permitted

router = APIRouter()

PATH = "/console/sign-in"

_OUR_PAGE = re.compile(r"/console(?:[/?][!-~]*)?")


async def one_time_link(node: Node, key_id: UUID) -> str:
    return f"{node.public_url}{PATH}/{await Sessions(node.database).new_link(key_id)}"


@router.get(PATH)
async def sign_in_form(page: PageDep, next: str = "") -> Response:
    return await _form(page, next)


@router.post(PATH)
async def sign_in_with_key(request: Request, node: NodeDep, page: PageDep) -> Response:
    refuse_other_sites(request)
    form = dict(parse_qsl((await read_body(request, MAX_API_BYTES)).decode(errors="replace")))
    destination = form.get("next", "")
    key = form.get("key", "").strip()
    if (holder := await node.keys.holder_of(key)) is None:
        return await _form(page, destination, f"That key {await node.keys.fault_of(key)}.")
    return await _begin(request, holder, destination, "session.begin")


@router.get(PATH + "/{link}")
async def sign_in_with_link(request: Request, node: NodeDep, page: PageDep, link: str) -> Response:
    if (holder := await Sessions(node.database).redeem(link)) is None:
        return await _form(page, "", "That link has been used or has expired. Sign in with a key.")
    return await _begin(request, holder, "", "session.begin_by_link")


@router.post("/console/sign-out", dependencies=[Depends(signed_in), Depends(permitted)])
async def sign_out(request: Request, node: NodeDep) -> Response:
    await Sessions(node.database).end(session_of(request))
    response = Response(status_code=204)
    drop_session(response)
    return response


async def _form(page: Page, destination: str, refusal: str | None = None) -> Response:
    response = await page.show("frame/sign_in.html", destination=destination, refusal=refusal)
    response.status_code = 401 if refusal else 200
    return response


async def _begin(request: Request, holder: KeyHolder, destination: str, action: str) -> Response:
    database = node_of(request).database
    await write(database, Entry(holder.actor("console"), "change", action, outcome="succeeded"))
    sessions = Sessions(database)
    await sessions.end(session_of(request))
    response = RedirectResponse(destination if _OUR_PAGE.fullmatch(destination) else "/console", 303)
    keep_session(request, response, await sessions.begin(holder.key_id))
    return response
