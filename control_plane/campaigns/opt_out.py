"""Hearing a request not to be called again, whatever the agent's mode and reflexes.

The number goes into the call's log, and a trigger on that table copies it to the do-not-call list in the same
transaction. A row of work would not do: erasing the call before a worker came to it would lose the request.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from control_plane.campaigns.numbers import e164, read_number
from control_plane.log.change import Change
from reducer.events import CallEnded, CursorMoved, Event, Speech
from reducer.reflexes.caller import asks_not_to_be_called

_HEARD = "opt_out_heard"
_LISTED = "do_not_call"


def notice(change: Change, news: Sequence[Event]) -> None:
    if _HEARD not in change.state.cursor and any(map(asks_not_to_be_called, _last_words(change, news))):
        change.add(CursorMoved(name=_HEARD, value=True))
    # Some platforms tell the number only in their final record.
    state = change.state
    if _HEARD in state.cursor and _LISTED not in state.cursor and state.caller_number:
        with suppress(ValueError):
            number = read_number(state.caller_number, None, must_exist=False)
            change.add(CursorMoved(name=_LISTED, value=e164(number)))


def _last_words(change: Change, news: Sequence[Event]) -> Iterator[str]:
    """A partial "don't call me" may go on "before ten", so it counts only once the caller has hung up."""
    for event in news:
        if isinstance(event, Speech) and event.role == "caller" and event.final:
            yield event.text
        elif isinstance(event, CallEnded):
            state = change.state
            for turn in (*state.drafts.values(), *(state.turns[each] for each in state.recent_turns)):
                if turn.role == "caller" and not turn.final:
                    yield turn.text
