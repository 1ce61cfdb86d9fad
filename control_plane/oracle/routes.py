"""/v1/whispers, and a person's whisper to a live call."""

from hashlib import sha256
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Response
from pydantic import AfterValidator, Field

from agent_factory.fields import Strict
from control_plane.calls.routes import OwnCall
from control_plane.calls.store import ref_of
from control_plane.log.change import Change
from control_plane.log.masking import Masking
from control_plane.log.projection import record_id
from control_plane.oracle.store import Status, WhisperFilter, WhisperRecord, WhisperStore
from control_plane.paging import Position
from control_plane.supervision import steps
from control_plane.web.bodies import JsonRoute
from control_plane.web.dependencies import AccountId, Moment, NodeDep, Page, PagingDep, found
from control_plane.web.problems import Problem
from reducer.decisions import NOTE_MARKER, Decision, Source, note
from reducer.redaction import redact_text
from reducer.state import Whisper

router = APIRouter(prefix="/v1", tags=["whispers"], route_class=JsonRoute)

MAX_WHISPER_CHARACTERS = 500
_DELIVERY_PATIENCE_SECONDS = 2.0


def _one_line(text: str) -> str:
    if line := " ".join(text.replace(NOTE_MARKER, " ").split()):
        return line
    raise ValueError("must not be empty")


async def _store(node: NodeDep, account_id: AccountId) -> WhisperStore:
    return WhisperStore(node.database, account_id)


Store = Annotated[WhisperStore, Depends(_store)]


class NewWhisper(Strict):
    text: Annotated[str, Field(max_length=MAX_WHISPER_CHARACTERS), AfterValidator(_one_line)]
    ttl_seconds: float = Field(default=30, ge=1, le=300)


@router.get("/whispers")
async def list_whispers(
    store: Store,
    paging: PagingDep,
    agent: UUID | None = None,
    call: UUID | None = None,
    source: Source | None = None,
    status: Status | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    test: bool = False,
) -> Page[WhisperRecord]:
    """Every whisper and every oracle run, newest first."""
    wanted = WhisperFilter(agent, call, source, status, since, until, test)
    records = await store.page(wanted, paging.after, paging.limit + 1)
    return paging.page(records, Position.of, lambda record: record)


@router.post("/calls/{call_id}/whispers", status_code=201)
async def whisper_to_call(
    node: NodeDep, store: Store, call: OwnCall, body: NewWhisper, response: Response
) -> WhisperRecord:
    """Pass the agent a silent note. The same text again, while it still applies, gives 200 and the first."""
    agent = await node.agents.get(call.account_id, call.agent_id)
    if agent is None:
        raise Problem(409, "the call's agent has been deleted")
    text = note(redact_text(body.text))
    subject = f"human:{sha256(text.encode()).hexdigest()[:16]}"
    decision = Decision(
        source="human", reason="human", subject=subject, text=text, ttl_seconds=body.ttl_seconds
    )
    is_new = False

    def build(change: Change) -> None:
        nonlocal is_new
        if change.state.ended:
            raise Problem(409, "the call has ended")
        if change.state.config.redaction.storage and Masking(change, node.vault).text(text) != text:
            raise Problem(
                422, "text: a whisper is stored, and this holds a detail that the agent keeps out of storage"
            )
        earlier = change.state.whispers.get(change.state.subjects.get(subject, ""))
        is_new = earlier is None or not _still_stands(earlier, change.now)
        if is_new:
            steps.issue(change, agent, decision)

    receipt = await node.supervisor.apply(agent, ref_of(call), build, at_least=call.last_seq)
    state = found(receipt.state, "call")
    await receipt.delivered(_DELIVERY_PATIENCE_SECONDS)
    response.status_code = 201 if is_new else 200
    whisper = state.whispers[state.subjects[subject]]
    return found(await store.get(call.id, record_id(call.id, whisper.arrival)), "call")


def _still_stands(whisper: Whisper, now: float) -> bool:
    is_fresh = now < whisper.issued_at + whisper.decision.ttl_seconds
    return whisper.status == "issued" or (is_fresh and whisper.status in ("sent", "confirmed"))
