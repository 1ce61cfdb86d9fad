"""The widget's snippet, behind the API key, and its script and socket, which are public."""

import logging
from html import escape
from uuid import uuid4

from fastapi import APIRouter, Request, Response, WebSocket
from pydantic import BaseModel
from yarl import URL

from control_plane.agents.agent import Agent
from control_plane.factory.conversation import NoTalkingModel
from control_plane.node import Node
from control_plane.outbound import Refused
from control_plane.storage.database import Unavailable
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, NodeDep, OwnAgent, found
from control_plane.web.problems import Problem
from control_plane.widget import scripts
from control_plane.widget.admission import Refusal, admit
from control_plane.widget.own_speech import (
    OwnSpeech,
    SpeechChoice,
    forget_own_speech,
    own_speech,
    store_own_speech,
)
from control_plane.widget.session import Session
from control_plane.widget.tokens import token_of
from control_plane.widget.voice import why_no_voice
from control_plane.widget.wire import Wire
from inference.endpoint import OPENAI_URL

logger = logging.getLogger(__name__)

router = APIRouter(tags=["widget"], route_class=JsonRoute)


class Embedding(BaseModel):
    snippet: str
    token: str
    origins: list[str]
    content_security_policy: str
    voice: bool
    why_no_voice: str | None


@router.get("/v1/agents/{agent_id}/widget")
async def get_snippet(node: NodeDep, agent: OwnAgent) -> Embedding:
    """The script tag for your pages, and the sources to add if they have a content security policy."""
    if agent.adapter.capabilities.runs_conversation and not agent.definition.widget.origins:
        raise Problem(409, "widget.origins: list the sites that may show it, such as https://www.example.com")
    return await _embedding(node, agent, rotate=False)


@router.post("/v1/agents/{agent_id}/widget/rotate")
async def rotate_widget_token(node: NodeDep, agent: OwnAgent) -> Embedding:
    """The old token starts nothing more, and its conversations end at their next message."""
    return await _embedding(node, agent, rotate=True)


@router.put("/v1/speech")
async def set_speech(node: NodeDep, account_id: AccountId, speech: OwnSpeech) -> SpeechChoice:
    """Have this account's widgets use an OpenAI-compatible endpoint of its own. The key is never shown."""
    if speech.api_key is None and speech.base_url == OPENAI_URL:
        raise Problem(422, "api_key: is needed for OpenAI; for another endpoint, give base_url")
    try:
        node.outbound.check(speech.base_url)
    except Refused as error:
        raise Problem(422, f"base_url: {error}") from None
    await store_own_speech(node, account_id, speech)
    return speech


@router.get("/v1/speech")
async def get_speech(node: NodeDep, account_id: AccountId) -> SpeechChoice:
    return found(await own_speech(node, account_id), "speech endpoint")


@router.delete("/v1/speech", status_code=204)
async def remove_speech(node: NodeDep, account_id: AccountId) -> None:
    """Go back to the deployment's."""
    await forget_own_speech(node, account_id)


@router.get("/widget.js", include_in_schema=False)
async def widget_script(request: Request) -> Response:
    return scripts.serve(request, scripts.widget_script())


@router.get("/widget-microphone.js", include_in_schema=False)
async def microphone_script(request: Request) -> Response:
    return scripts.serve(request, scripts.microphone_script())


@router.websocket("/v1/widget/{token}")
async def converse(socket: WebSocket, token: str) -> None:
    # A page cannot read why a handshake was denied, so a refusal is the first frame instead.
    await socket.accept()
    wire = Wire(socket)
    try:
        visit = await admit(socket, token)
        conversation = await socket.app.state.factory.begin(
            visit.agent, f"widget-{uuid4()}", channel="widget"
        )
    except Refusal as refusal:
        await wire.close(refusal.reason, str(refusal))
    except (Unavailable, NoTalkingModel) as error:
        logger.warning("a widget's visitor was turned away: %s", error)
        await wire.close("unavailable", "the server's log has the cause")
    else:
        await Session(wire, visit, conversation).run()


async def _embedding(node: Node, agent: Agent, *, rotate: bool) -> Embedding:
    if not agent.adapter.capabilities.runs_conversation:
        raise Problem(409, "only an agent whose provider is factory has a widget")
    token = await token_of(node.database, agent, rotate=rotate)
    origin = str(URL(node.public_url).origin())
    cause = why_no_voice(node.settings, agent, await own_speech(node, agent.account_id))
    return Embedding(
        snippet=f'<script src="{escape(node.public_url)}/widget.js" data-token="{token}" async></script>',
        token=token,
        origins=agent.definition.widget.origins,
        content_security_policy=f"script-src {origin}; connect-src {origin.replace('http', 'ws', 1)}",
        voice=cause is None,
        why_no_voice=cause,
    )
