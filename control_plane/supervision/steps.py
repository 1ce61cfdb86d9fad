"""What happens to a call's input on its way into the log. Each step only adds to a `Change`."""

from collections.abc import Sequence

from msgspec.structs import replace

from adapters.base import Message
from adapters.chat_requests import is_proxied
from control_plane.agents.agent import Agent
from control_plane.campaigns import opt_out
from control_plane.delivery.native import native_form
from control_plane.directives.assignment import assign, preamble_of, withholding
from control_plane.grading import trigger as judge
from control_plane.ledger import trigger as ledger
from control_plane.limits import MAX_EVENTS_PER_CALL, MAX_EVENTS_PER_MESSAGE, MAX_TURN_CHARACTERS, TooLarge
from control_plane.log.change import Change
from control_plane.log.masking import Masking
from control_plane.log.raw import Packer
from control_plane.log.ref import CallRef
from control_plane.log.scrub import scrub_tool_data
from control_plane.log.skeleton import Skeleton
from control_plane.notifications import trigger as notifications
from control_plane.oracle import trigger as oracle
from control_plane.storage.vault import Vault
from grading.score import grade
from inference.language import tag_language
from reducer.assignment import Assignment
from reducer.config import CallConfig
from reducer.decisions import Decision, note
from reducer.events import (
    CallGraded,
    Configured,
    ControlOffered,
    CursorMoved,
    Event,
    Speech,
    ToolCalled,
    ToolReturned,
    Unrecognised,
    WhisperIssued,
    WhisperUpdated,
)
from reducer.fold.speech import changes_nothing
from reducer.redaction import card_talk, redact_event, redact_text
from reducer.reflexes import react
from reducer.state import CallState

GRADE = "grade"
FOLLOW = "follow"
CARD_HEARD = "card_heard"

_PREAMBLE_SECONDS = 60.0
_LONGEST_TYPE_NAME = 80


def receive(change: Change, agent: Agent, message: Message, vault: Vault) -> list[Event]:
    """Take in one message, and return all that it parsed to."""
    parsed = agent.adapter.parse(message, change.state)
    is_redelivery = bool(parsed) and not record(change, agent, parsed, vault)
    if not is_redelivery:
        configure(change, agent)
        _keep_raw(change, message, vault)
    return parsed


def record(change: Change, agent: Agent, events: Sequence[Event], vault: Vault) -> list[Event]:
    """Take in a source's events and respond to them. Returns those that were new."""
    check_size(events)
    if change.state.seq + len(events) > MAX_EVENTS_PER_CALL:
        raise TooLarge(f"one call may have at most {MAX_EVENTS_PER_CALL:,} events")
    configure(change, agent)
    news = take_in(change, events, vault)
    respond(change, agent, news)
    if needs_following(agent, change.call, change.state) and not needs_following(
        agent, change.call, change.before
    ):
        change.work.add(FOLLOW)
    return news


def needs_following(agent: Agent, call: CallRef, state: CallState) -> bool:
    """Whether we should have a socket open to the vendor for this call, or be polling it."""
    api, key = agent.adapter.api, agent.definition.provider_api_key
    if api is None or key is None or state.ended or not state.seq:
        return False
    dial = api.dial(call.provider_call_id, key, state, agent.options)
    return dial is not None or api.poll(call.provider_call_id, state, agent.options) is not None


def check_size(events: Sequence[Event]) -> None:
    """Of one message's events. Raises `TooLarge`."""
    if len(events) > MAX_EVENTS_PER_MESSAGE:
        raise TooLarge(f"one message may add at most {MAX_EVENTS_PER_MESSAGE:,} events")
    if any(isinstance(event, Speech) and len(event.text) > MAX_TURN_CHARACTERS for event in events):
        raise TooLarge(f"one turn of speech may have at most {MAX_TURN_CHARACTERS:,} characters")


def configure(change: Change, agent: Agent, assignment: Assignment | None = None) -> None:
    """A call that is new is given `assignment`, or else draws its own."""
    state = change.state
    config = _config_for(agent.call_config, state)
    if not state.seq or (state.config != config and not state.ended):
        dealt = None if state.seq else assignment or assign(agent, change.call)
        change.add(Configured(config=config, provider_call_id=change.call.provider_call_id, assignment=dealt))


def _config_for(config: CallConfig, state: CallState) -> CallConfig:
    """Requests to a model show neither silence nor a hang-up, and a note in the next one would come too late.

    So a proxied call is watched for dead air only to nudge, and only while its platform reports live speech.
    """
    if not is_proxied(state) or "dead_air" in config.disabled_reflexes:
        return config
    if config.nudge_on_dead_air and any(not state.turns[turn].on_record for turn in state.recent_turns):
        return config
    return replace(config, disabled_reflexes=(*config.disabled_reflexes, "dead_air"))


def take_in(change: Change, events: Sequence[Event], vault: Vault) -> list[Event]:
    """Add a source's events, made fit to store. Returns those that were new."""
    first = len(change.events)
    heard_card = False
    masking = Masking(change, vault) if change.state.config.redaction.storage else None
    if masking:
        masking.read_ahead(events)
    for event in events:
        if masking and masking.is_repeat(event):
            continue
        if isinstance(event, ControlOffered):
            event = replace(event, address=vault.seal(event.address, change.call.id.bytes))
        elif isinstance(event, Unrecognised):
            event = replace(event, name=countable_name(event))
        elif isinstance(event, ToolCalled):
            event = replace(event, arguments=scrub_tool_data(event.arguments))
        elif isinstance(event, ToolReturned):
            event = replace(event, result=scrub_tool_data(event.result))
        redacted = redact_event(event, change.state)
        stored = masking.masked(event, redacted) if masking else redacted
        if not (isinstance(stored, Speech) and changes_nothing(change.state, stored)):
            change.add(stored if masking else tag_language(stored))
        if not heard_card and CARD_HEARD not in change.state.cursor:
            heard_card = redacted is not event or (isinstance(event, Speech) and card_talk(change.state))
    if masking:
        masking.remember()
    if heard_card:
        change.add(CursorMoved(name=CARD_HEARD, value=True))
    opt_out.notice(change, change.events[first:])
    return change.events[first:]


def countable_name(event: Unrecognised) -> str:
    return redact_text(event.name[: 2 * _LONGEST_TYPE_NAME])[:_LONGEST_TYPE_NAME]


def _keep_raw(change: Change, message: Message, vault: Vault) -> None:
    if change.state.config.redaction.storage:
        body = Skeleton(change.state, Masking(change, vault)).of(message.body)
        message = Message(body, message.channel, message.direction)
    packer = Packer(vault, change.stored_pieces, blunt=CARD_HEARD in change.state.cursor)
    raw = packer.pack(message, change.before.seq)
    if change.rows or not packer.held_audio:
        change.raw = raw


def respond(change: Change, agent: Agent, news: Sequence[Event]) -> None:
    """Whisper while the call lasts; once it has ended, see that its report is up to date."""
    if change.state.ended:
        if change.state.report is None:
            change.work.add(GRADE)
        elif news:
            # Platforms send their final record after the end, and a reader must not see the older verdict.
            conclude(change, agent)
        return
    decisions = react(change.state, news)
    if change.state.started and not change.before.started and (text := preamble_of(agent, change.state)):
        decisions.insert(0, _preamble(text))
    for listener in (oracle.on_news, ledger.on_news):
        decisions += listener(change, agent, news)
    for decision in decisions:
        issue(change, agent, decision)


def issue(change: Change, agent: Agent, decision: Decision) -> str:
    whisper_id = f"w{change.call.id.hex[:12]}_{change.state.seq + 1}"
    change.add(WhisperIssued(whisper_id=whisper_id, decision=decision))
    notifications.on_decision(change, decision)
    if cause := withholding(agent, change.state):
        change.add(WhisperUpdated(whisper_id=whisper_id, status="withheld", detail=cause))
    elif isinstance(detail := native_form(agent, whisper_id, decision, change.state), str):
        change.add(WhisperUpdated(whisper_id=whisper_id, status="unsupported", detail=detail))
    return whisper_id


def conclude(change: Change, agent: Agent) -> None:
    """Bring an ended call's report up to date, and ask for all that follows from it."""
    report(change)
    judge.on_report(change, agent)
    notifications.on_grading(change)


def report(change: Change) -> None:
    verdict = grade(change.state)
    if verdict != change.state.report:
        change.add(CallGraded(report=verdict))


def _preamble(text: str) -> Decision:
    return Decision(
        kind="preamble",
        source="directive",
        reason="preamble",
        subject="preamble",
        text=note(text),
        ttl_seconds=_PREAMBLE_SECONDS,
    )
