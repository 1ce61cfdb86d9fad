"""The live timers: whose turn it is, how long the line has been quiet, and when Σ next needs a tick."""

from msgspec.structs import replace

from reducer.events import Role, Speaking, Tick
from reducer.records import Turn
from reducer.state import CallState, Floor


def speaking(state: CallState, event: Speaking) -> CallState:
    floor = state.floor
    if event.active:
        return replace(state, floor=_voice(state, event.role, owed=event.role == "caller"))
    if floor.speaker not in (event.role, None):
        return state
    return replace(state, floor=replace(floor, speaker=None, since=state.now))


def after_speech(state: CallState, turn: Turn) -> Floor:
    speaker = state.floor.speaker if state.floor.speaker == turn.role else None
    if turn.role == "caller":
        return _voice(state, speaker, owed=True)
    return _voice(state, speaker, owed=turn.reading.asks_to_wait or tool_running(state))


def after_tool(state: CallState) -> Floor:
    """A tool's start or end leaves the agent owing a word. It breaks no silence, so the clock runs on."""
    floor = state.floor
    return floor if floor.owed or floor.speaker else replace(floor, owed=True, since=state.now)


def after_result(state: CallState) -> Floor:
    """The wait for a tool was allowed for, so the agent gets its usual time from the result."""
    floor = state.floor
    return floor if floor.speaker == "agent" else replace(floor, owed=True, since=state.now)


def ticked(state: CallState, event: Tick) -> CallState:
    deadline = silence_deadline(state)
    return replace(
        state,
        released=tuple(held.turn_id for held in state.held if held.until <= state.now),
        held=tuple(held for held in state.held if held.until > state.now),
        floor=replace(state.floor, overdue=True) if deadline and deadline <= state.now else state.floor,
    )


def silence_deadline(state: CallState) -> float | None:
    floor, config = state.floor, state.config
    if floor.overdue or "dead_air" in config.disabled_reflexes:
        return None
    if floor.speaker:
        return floor.since + config.speaking_limit_seconds
    if not floor.owed:
        return None
    waiting = tool_running(state)
    return floor.since + max(config.dead_air_seconds, config.tool_wait_seconds if waiting else 0)


def next_tick(state: CallState) -> float | None:
    """When the shell should send a `Tick`, if nothing else happens first."""
    if state.ended:
        return None
    times = [held.until for held in state.held]
    if (deadline := silence_deadline(state)) is not None:
        times.append(deadline)
    return min(times, default=None)


def _voice(state: CallState, speaker: Role | None, *, owed: bool) -> Floor:
    return Floor(speaker=speaker, owed=owed, since=state.now, stretch=state.seq)


def tool_running(state: CallState) -> bool:
    """A tool that never answered stops counting once the caller has spoken again."""
    caller = state.latest_turn("caller")
    spoke_at = caller.place.arrival if caller else 0
    for run_id in state.recent_reads[-3:] + state.recent_writes[-3:]:
        run = state.runs[run_id]
        if run.returned is None and run.called is not None and run.called.arrival > spoke_at:
            return True
    return False
