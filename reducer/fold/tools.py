"""Tool runs and the truth of each action, merged so that the order of arrival does not matter."""

from msgspec.structs import replace

from reducer.events import Placed, ToolCalled, ToolReturned
from reducer.fold import floor
from reducer.records import Answer, Place, ToolRun
from reducer.state import ActionTruth, CallState, forget, remember
from reducer.truth.evidence import read_result
from reducer.truth.overturns import overturn_of, with_answer
from reducer.truth.tools import describe_tool

RECENT_READS = 12
RECENT_WRITES = 16


def called(state: CallState, event: ToolCalled) -> CallState:
    known = state.runs.get(event.tool_call_id)
    run = _named(state, known, event.tool_call_id, event.name)
    run = replace(
        run,
        arguments=run.arguments if event.arguments is None else event.arguments,
        called=_place(run.called, event, state.seq),
        announced_live=run.announced_live or not event.on_record,
    )
    state = _with_run(state, run)
    return replace(state, floor=floor.after_tool(state)) if known is None else state


def returned(state: CallState, event: ToolReturned) -> CallState:
    known = state.runs.get(event.tool_call_id)
    run = _named(state, known, event.tool_call_id, (known and known.name) or event.name or "")
    is_first = run.returned is None
    evidence = read_result(event.result, event.status, run.profile)
    # One result can reach us several ways. Prefer a settled one with a body, then the tool's own word.
    rank = (
        evidence.outcome != "pending",
        event.status != "unknown",
        event.result is not None,
        not event.on_record,
        event.at or 0.0,
    )
    place = _place(run.returned, event, state.seq)
    if rank >= run.result_rank:
        run = replace(run, result=event.result, status=event.status, result_rank=rank, evidence=evidence)
    answer = Answer(event.result, event.status, Place(event.position, event.at, state.seq))
    run = replace(run, returned=place, answers=with_answer(run.answers, answer))
    state = _with_run(state, _with_overturn(run))
    return replace(state, floor=floor.after_result(state)) if is_first else state


def _named(state: CallState, known: ToolRun | None, run_id: str, name: str) -> ToolRun:
    if known is not None and (known.name == name or not name):
        return known
    profile = describe_tool(name, state.config.tools)
    if known is None:
        return ToolRun(id=run_id, name=name, profile=profile)
    evidence = known.evidence and read_result(known.result, known.status, profile)
    return _with_overturn(replace(known, name=name, profile=profile, evidence=evidence))


def _with_overturn(run: ToolRun) -> ToolRun:
    overturn = overturn_of(run)
    if overturn is None:
        return run if run.overturn is None else replace(run, overturn=None)
    # In a source's list, the run stays where it first returned.
    first = overturn.success.place
    return replace(run, overturn=overturn, returned=run.returned if first.position is None else first)


def _place(known: Place | None, event: Placed, seq: int) -> Place:
    if known is None:
        return Place(event.position, event.at, seq)
    if event.position is not None:
        return Place(event.position, known.at if event.at is None else event.at, known.arrival)
    if known.position is not None or event.at is None:
        return known
    return Place(None, event.at if known.at is None else min(known.at, event.at), known.arrival)


def _with_run(state: CallState, run: ToolRun) -> CallState:
    runs = state.runs.set(run.id, run)
    if not run.profile.writes:
        reads, writes = (
            remember(state.recent_reads, run.id, RECENT_READS),
            forget(state.recent_writes, run.id),
        )
        return replace(state, runs=runs, recent_reads=reads, recent_writes=writes)
    reads, writes = forget(state.recent_reads, run.id), remember(state.recent_writes, run.id, RECENT_WRITES)
    actions = state.actions
    if run.name:
        actions = actions.set(run.profile.action, _action_truth(state, run))
    return replace(state, runs=runs, recent_reads=reads, recent_writes=writes, actions=actions)


def _action_truth(state: CallState, run: ToolRun) -> ActionTruth:
    truth = state.actions.get(run.profile.action)
    verified = truth.verified_run if truth else None
    if run.outcome == "succeeded":
        verified = run.id
    elif verified == run.id:
        verified = None
    if truth is not None and truth.latest_run != run.id:
        latest = state.runs[truth.latest_run]
        if run.place.precedes(latest.place):
            return replace(truth, verified_run=verified)
    return ActionTruth(outcome=run.outcome, latest_run=run.id, verified_run=verified)
