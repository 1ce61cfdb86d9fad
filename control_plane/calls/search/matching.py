"""A search as SQL, in two forms: one tries given calls in turn, and one asks the index."""

from typing import Any
from uuid import UUID

from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Select,
    and_,
    cast,
    false,
    func,
    literal,
    or_,
    select,
    union,
    union_all,
)
from sqlalchemy.dialects.postgresql import TSQUERY, aggregate_order_by

from control_plane.calls.search.query import Search
from control_plane.storage.tables import call_speech, calls, live_speech


def matches(search: Search) -> ColumnElement[bool]:
    """A condition on `calls`. Its cost is by the calls tried, however common the words are."""
    if not search.terms:
        return _is_named(search)
    whole = select(_has(call_speech.c.words, search.tsquery())).where(call_speech.c.call_id == calls.c.id)
    so_far = select(_has_every_term(search)).where(live_speech.c.call_id == calls.c.id)
    return _is_named(search) | func.coalesce(whole.scalar_subquery(), so_far.scalar_subquery(), false())


def matching_ids(search: Search, account_id: UUID) -> CompoundSelect[Any]:
    """Some may be another account's. Its cost is by the calls that have the words."""
    found = [select(calls.c.id).where(calls.c.account_id == account_id, _is_named(search))]
    if search.terms:
        found += [
            select(call_speech.c.call_id).where(_has(call_speech.c.words, search.tsquery())),
            select(live_speech.c.call_id).group_by(live_speech.c.call_id).having(_has_every_term(search)),
        ]
    return union(*found)


def speech_of(call_ids: list[UUID]) -> CompoundSelect[Any]:
    """Each call's id, and its speech with a line for each turn."""
    lines = func.string_agg(live_speech.c.speech, aggregate_order_by(literal("\n"), live_speech.c.arrival))
    so_far: Select[Any] = select(live_speech.c.call_id, lines).where(live_speech.c.call_id.in_(call_ids))
    return union_all(
        select(call_speech.c.call_id, call_speech.c.speech).where(call_speech.c.call_id.in_(call_ids)),
        so_far.group_by(live_speech.c.call_id),
    )


def _has(words: ColumnElement[Any], tsquery: str) -> ColumnElement[bool]:
    return words.bool_op("@@")(cast(tsquery, TSQUERY))


def _has_every_term(search: Search) -> ColumnElement[bool]:
    return and_(*(func.bool_or(_has(live_speech.c.words, term.tsquery())) for term in search.terms))


def _is_named(search: Search) -> ColumnElement[bool]:
    call = calls.c
    ways: list[ColumnElement[bool]] = [
        func.starts_with(call.provider_call_id, search.text)
        if search.may_start_an_id
        else call.provider_call_id == search.text
    ]
    if ids := search.id_range():
        ways.append(call.id.between(*ids))
    if digits := search.digits():
        # The first test is only a quick way to spare most numbers the second.
        has_each = call.caller_number.like(f"%{'%'.join(digits)}%")
        ways.append(has_each & (func.strpos(func.translate(call.caller_number, "(). -", ""), digits) > 0))
    return or_(*ways)
