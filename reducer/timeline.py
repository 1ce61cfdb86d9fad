"""A call's turns and tool runs in the order they happened, whatever order they arrived in."""

import re
from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from reducer.events import Role
from reducer.records import Called, Moment, Returned, ToolRun, Turn, read_once
from reducer.state import CallState

_NOT_WORD = re.compile(r"\W+")
# A live transcript is stamped when it is sent, a little after the speech ends.
_TRANSCRIPT_LAG_SECONDS = 0.5
_KIND_ORDER = {Turn: 0, Called: 1, Returned: 2}
_ARRIVAL = attrgetter("place.arrival")
_TIME = attrgetter("place.at")


def timeline(state: CallState) -> list[Moment]:
    return _arrange(state.turns.values(), state.runs.values())


def recent_timeline(state: CallState, draft: Turn | None = None) -> list[Moment]:
    """The bounded window that live judgement sees: recent items, and the last success of each action."""
    moments = _arrange(*_recent(state))
    return moments if draft is None else [*moments, draft]


def transcript(moments: Iterable[Moment]) -> list[Turn]:
    return [moment for moment in moments if isinstance(moment, Turn)]


def tool_runs(moments: Iterable[Moment]) -> list[ToolRun]:
    return list({moment.run.id: moment.run for moment in moments if not isinstance(moment, Turn)}.values())


def main_language(turns: Iterable[Turn]) -> str | None:
    weight: Counter[str] = Counter()
    for turn in turns:
        if turn.language:
            weight[turn.language] += len(turn.text)
    return max(sorted(weight), key=weight.__getitem__, default=None)


def turn_languages(turns: list[Turn]) -> list[str | None]:
    """A tag for every turn: one too short to identify takes its speaker's last, or the call's."""
    usual = main_language(turns)
    last: dict[Role, str | None] = {"caller": usual, "agent": usual}
    languages = []
    for turn in turns:
        last[turn.role] = turn.language or last[turn.role]
        languages.append(last[turn.role])
    return languages


def live_copies(state: CallState, *, only_recent: bool = False) -> dict[str, list[Turn]]:
    """For each turn of the platform's record, the turns heard live that it stands in for."""
    turns, runs = _recent(state) if only_recent else (state.turns.values(), state.runs.values())
    if not any(turn.on_record for turn in turns):
        return {}
    copies: dict[str, list[Turn]] = {}
    for live, recorded in _all_copies(_in_order(turns, runs)).items():
        copies.setdefault(recorded, []).append(state.turns[live])
    return copies


def _recent(state: CallState) -> tuple[list[Turn], list[ToolRun]]:
    run_ids = {*state.recent_reads, *state.recent_writes}
    run_ids.update(truth.verified_run for truth in state.actions.values() if truth.verified_run)
    turns = [state.turns[turn_id] for turn_id in state.recent_turns]
    return turns, [state.runs[run_id] for run_id in run_ids]


def _arrange(turns: Iterable[Turn], runs: Iterable[ToolRun]) -> list[Moment]:
    """Where a platform reports speech both live and in its history, the history's version stands."""
    moments = _in_order(turns, runs)
    if not (copies := _all_copies(moments)):
        return moments
    return [moment for moment in moments if not (isinstance(moment, Turn) and moment.id in copies)]


def _in_order(turns: Iterable[Turn], runs: Iterable[ToolRun]) -> list[Moment]:
    moments: list[Moment] = [turn for turn in turns if turn.text]
    for run in runs:
        if run.called is not None:
            moments.append(Called(run, run.called))
        if run.returned is not None:
            moments.append(Returned(run, run.returned))
    listed = [moment for moment in moments if moment.place.position is not None]
    listed.sort(key=lambda moment: (moment.place.position, _KIND_ORDER[type(moment)], moment.place.arrival))
    if len(listed) == len(moments):
        return listed
    loose = _by_time([moment for moment in moments if moment.place.position is None] if listed else moments)
    return _merge(listed, loose)


def _by_time(moments: list[Moment]) -> list[Moment]:
    moments.sort(key=_ARRIVAL)
    timed = sorted([moment for moment in moments if moment.place.at is not None], key=_TIME)
    return _merge(timed, [moment for moment in moments if moment.place.at is None]) if timed else moments


def _merge(first: list[Moment], second: list[Moment]) -> list[Moment]:
    if not first:
        return second
    merged: list[Moment] = []
    taken = 0
    for moment in second:
        while taken < len(first) and not moment.place.precedes(first[taken].place):
            merged.append(first[taken])
            taken += 1
        merged.append(moment)
    return merged + first[taken:]


def _all_copies(moments: list[Moment]) -> dict[str, str]:
    """The id of each live turn that the record repeats, and that of the record's turn."""
    turns = transcript(moments)
    copies: dict[str, str] = {}
    # Where everything has its place in the source's list, each turn is one of its own.
    if not any(turn.on_record for turn in turns) or all(each.place.position is not None for each in moments):
        return copies
    for role in ("caller", "agent"):
        record = [turn for turn in turns if turn.role == role and turn.on_record]
        copies |= _copies(record, [turn for turn in turns if turn.role == role and not turn.on_record])
    return copies


def _copies(record: list[Turn], live: list[Turn]) -> dict[str, str]:
    """Match live turns to the record by their words, in order, or failing that by their time.

    Matched words are used up, so a caller's real repeat stays a turn of its own.
    """
    if not record or not live:
        return {}
    unmatched = [_words(turn) for turn in record]
    copies: dict[str, str] = {}
    start = 0
    for turn in live:
        words = _words(turn)
        for index in range(start, len(record)):
            found = unmatched[index].find(words)
            if found >= 0 or _spoken_during(turn, record[index]):
                if found >= 0:
                    unmatched[index] = unmatched[index][found + len(words) - 1 :]
                copies[turn.id] = record[index].id
                start = index
                break
            if _starts_after(record[index], turn):
                break
    return copies


@read_once
def _words(turn: Turn) -> str:
    return f" {_NOT_WORD.sub(' ', turn.text.casefold()).strip()} "


def _spoken_during(live: Turn, recorded: Turn) -> bool:
    if live.place.at is None or recorded.place.at is None or recorded.ended_at is None:
        return False
    return recorded.place.at <= live.place.at <= recorded.ended_at + _TRANSCRIPT_LAG_SECONDS


def _starts_after(recorded: Turn, live: Turn) -> bool:
    return live.place.at is not None and recorded.place.at is not None and recorded.place.at > live.place.at
