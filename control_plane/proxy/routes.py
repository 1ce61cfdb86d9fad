"""The agent's `llm_url`."""

from typing import Any

from fastapi import APIRouter, Request, Response, WebSocket
from starlette.requests import HTTPConnection

from adapters.base import Malformed
from adapters.payload import decode_json, identifier, storable_text
from control_plane.agents.agent import Agent
from control_plane.ingest.inbound import call_id_in_query
from control_plane.limits import MAX_WEBHOOK_BYTES
from control_plane.log.ref import CallRef
from control_plane.proxy.core import Proxy
from control_plane.proxy.replies import ModelReply
from control_plane.proxy.socket_session import SocketSession
from control_plane.proxy.upstream import LOOP_HEADER
from control_plane.refusals.noting import note_refusal
from control_plane.storage.database import Unavailable
from control_plane.web.bodies import read_body
from control_plane.web.dependencies import admitted_agent, node_of
from control_plane.web.problems import Problem, problem, status_of

_BASE = "/v1/llm/{agent_id}/{token}"
# Some clients add the version to a base URL themselves.
COMPLETION_PATHS = (f"{_BASE}/chat/completions", f"{_BASE}/v1/chat/completions")

router = APIRouter(tags=["proxy"])


async def complete(request: Request) -> Response:
    """OpenAI-compatible chat completions, answered by the agent's upstream."""
    agent = await _proxied_agent(request)
    if LOOP_HEADER in request.headers:
        raise Problem(508, "upstream.base_url must be a model's address, not an llm_url")
    body = decode_json(await read_body(request, MAX_WEBHOOK_BYTES))
    chunks = _proxy(request).complete(agent, _call_of(request, agent, body), body)
    return ModelReply(chunks, is_streamed=body.get("stream") is True)


@router.post(f"{_BASE}/end", status_code=204)
async def end_call(request: Request, agent_id: str, token: str) -> None:
    """End the call that `X-Call-Id` or `?call_id=` names, so that it is graded at once."""
    agent = await admitted_agent(request, "llm")
    if (call := _call_of(request, agent, None)) is None:
        raise Malformed("name the call in X-Call-Id or ?call_id=")
    # Another node may have had the call's requests.
    if not (await node_of(request).log.state(call.id)).seq:
        raise Problem(404, "there is no such call")
    await _proxy(request).end(agent, call, "client-ended")


@router.websocket(f"{_BASE}/{{call_id}}")
async def custom_llm_socket(socket: WebSocket) -> None:
    try:
        agent = await _proxied_agent(socket)
        frames, upstream = agent.adapter.llm_socket, agent.definition.upstream
        if frames is None:
            raise Problem(404, "this agent's platform has no custom-LLM socket: post to /chat/completions")
        if upstream is None or upstream.model is None:
            raise Problem(409, "this socket names no model: set the agent's upstream.model")
        call = agent.call(_call_id(socket.path_params["call_id"]) or "")
    except Problem as error:
        note_refusal(socket, error)
        await socket.send_denial_response(problem(error.status_code, error.detail))
    except (Malformed, Unavailable) as error:
        note_refusal(socket, error)
        await socket.send_denial_response(problem(status_of(error), str(error)))
    else:
        await socket.accept()
        await SocketSession(socket, frames, _proxy(socket), agent, call).run()


def _proxy(connection: HTTPConnection) -> Proxy:
    proxy: Proxy = connection.app.state.proxy
    return proxy


async def _proxied_agent(connection: HTTPConnection) -> Agent:
    agent = await admitted_agent(connection, "llm")
    if agent.definition.upstream is None:
        raise Problem(409, "this agent has no model to forward to: set its upstream.base_url")
    return agent


def _call_of(request: Request, agent: Agent, body: Any) -> CallRef | None:
    offered = (
        _call_id(request.headers.get("x-call-id", "")),
        call_id_in_query(request.query_params),
        agent.adapter.call_id_in_chat(body),
    )
    # A template that the platform did not fill in would be the same for every call.
    return next((agent.call(each) for each in offered if each and "{{" not in each), None)


def _call_id(given: str) -> str | None:
    return identifier({"the call id": storable_text(given).strip()}, "the call id")
