"""The one statement that commits a group of changes, and all that follows from them."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Final, LiteralString

WHISPER_CHANNEL: Final = "whisper_queued"

# The columns of a call's row that `projection.summary` gives as they are stored.
_SUMMARY: Final[dict[LiteralString, LiteralString]] = {
    "last_seq": "int",
    "status": "text",
    "caller_number": "text",
    "is_test": "bool",
    "arm": "text",
    "holdout_share": "float8",
    "directive_version": "int",
    "trial_id": "uuid",
    "is_canary": "bool",
    "score": "float8",
    "score_source": "text",
    "label": "text",
    "judge_status": "text",
    "criteria_labels": "jsonb",
    "judge_summary": "jsonb",
    "label_reviews": "jsonb",
    "deterministic_score": "float8",
    "ground_truth": "bool",
    "completed": "bool",
    "needs_call_back": "bool",
    "finding_kinds": "text[]",
    "outcome": "float8",
    "false_claims_caught": "int",
    "false_claims_standing": "int",
    "standing_claim": "jsonb",
}
# And those that it gives in epoch seconds.
_TIMES: Final[tuple[LiteralString, ...]] = ("started_at", "ended_at", "wake_at", "called_back_at")
_NAMED: Final = ", ".join([*_SUMMARY, *_TIMES])
_VALUES: Final = ", ".join([*_SUMMARY, *(f"to_timestamp({name})" for name in _TIMES)])
_TYPED: Final = ", ".join(
    [*(f"{name} {kind}" for name, kind in _SUMMARY.items()), *(f"{name} float8" for name in _TIMES)]
)
_UPDATED: Final = ", ".join(f"{name} = excluded.{name}" for name in (*_SUMMARY, *_TIMES))

ADD_TO_USAGE: Final = """
    calls = sums.calls + excluded.calls, unpriced = sums.unpriced + excluded.unpriced,
    estimated = sums.estimated + excluded.estimated,
    input_tokens = sums.input_tokens + excluded.input_tokens,
    cached_input_tokens = sums.cached_input_tokens + excluded.cached_input_tokens,
    output_tokens = sums.output_tokens + excluded.output_tokens, cost = sums.cost + excluded.cost
"""

# The upsert takes each call's row lock, in id order so that two nodes cannot deadlock, and succeeds only if
# the log still ends where the change began. Nothing else of a change is written unless it does.
_APPEND: Final = f"""
WITH change AS MATERIALIZED (
    SELECT * FROM json_to_recordset(%(changes)s::json) AS change(
        id uuid, account_id uuid, agent_id uuid, provider_call_id text, base_seq int, {_TYPED},
        now float8, events json, raw json, claim json, queued text[], settled text[], work text[],
        whispers json, usage json, seconds float8, heard_until float8,
        turns json, speech text, words tsvector)
), locked AS (
    INSERT INTO calls (id, account_id, agent_id, provider_call_id, {_NAMED}, updated_at)
    SELECT id, account_id, agent_id, provider_call_id, {_VALUES}, to_timestamp(now)
    FROM change
    WHERE base_seq = 0 OR (SELECT true FROM calls WHERE calls.id = change.id)
    ORDER BY id
    ON CONFLICT (id) DO UPDATE SET {_UPDATED}, updated_at = excluded.updated_at
    WHERE calls.status <> 'erased'
        AND calls.last_seq = (SELECT base_seq FROM change WHERE change.id = excluded.id)
    RETURNING id, created_at
), won AS MATERIALIZED (
    SELECT change.*, created_at, (to_timestamp(now) AT TIME ZONE 'UTC')::date AS day
    FROM change JOIN locked USING (id)
), add_events AS (
    INSERT INTO events (call_id, seq, type, version, key, input_key, data)
    SELECT id, event.* FROM won, json_to_recordset(won.events) AS event(
        seq int, type text, version smallint, key text, input_key text, data json)
), raw AS MATERIALIZED (
    SELECT id AS call_id, now, input.* FROM won, json_to_recordset(won.raw) AS input(
        after_seq int, digest text, channel text, direction text, body json, pieces json)
), add_raw AS (
    INSERT INTO raw_inputs (call_id, after_seq, digest, channel, direction, body, received_at)
    SELECT call_id, after_seq, digest, channel, direction, coalesce(body, 'null'), to_timestamp(now) FROM raw
    ON CONFLICT DO NOTHING
), add_pieces AS (
    INSERT INTO raw_pieces (call_id, digest, body)
    SELECT call_id, piece.key, piece.value FROM raw, json_each(raw.pieces) AS piece
    ON CONFLICT DO NOTHING
), add_turns AS (
    INSERT INTO live_speech (call_id, arrival, speech, words)
    SELECT id, turn.* FROM won, json_to_recordset(won.turns) AS turn(arrival int, speech text, words tsvector)
    ON CONFLICT (call_id, arrival) DO UPDATE SET speech = excluded.speech, words = excluded.words
)"""
_WHISPERS: Final = """
, queue AS (
    INSERT INTO outbox (call_id, whisper_id, due_at)
    SELECT id, unnest(queued), clock_timestamp() + interval '0.5 s' FROM won
), queue_claimed AS (
    INSERT INTO outbox (call_id, whisper_id, claimed, due_at)
    SELECT id, held.whisper_id, true, clock_timestamp() + make_interval(secs => held.seconds)
    FROM won, json_to_record(won.claim) AS held(whisper_id text, seconds float8)
    WHERE won.claim IS NOT NULL
), settle AS (
    DELETE FROM outbox USING won WHERE outbox.call_id = won.id AND outbox.whisper_id = ANY(won.settled)
), add_whispers AS (
    INSERT INTO whispers (call_id, account_id, agent_id, created_at, id, source, status, whisper, run)
    SELECT won.id, account_id, agent_id, to_timestamp(now), entry.*
    FROM won, json_to_recordset(won.whispers) AS entry(
        id uuid, source text, status text, whisper json, run json)
    ON CONFLICT (call_id, id) DO UPDATE SET
        status = excluded.status, whisper = excluded.whisper, run = coalesce(excluded.run, whispers.run)
)"""
_WORK: Final = """
, add_work AS (
    INSERT INTO work (call_id, kind, wanted_seq, due_at)
    SELECT id, unnest(won.work), last_seq, clock_timestamp() FROM won
    ON CONFLICT (call_id, kind) DO UPDATE SET wanted_seq = excluded.wanted_seq
)"""
_WHOLE_SPEECH: Final = """
, add_speech AS (
    INSERT INTO call_speech (call_id, speech, words) SELECT id, speech, words FROM won WHERE words IS NOT NULL
    ON CONFLICT (call_id) DO UPDATE SET speech = excluded.speech, words = excluded.words
    RETURNING call_id
), drop_turns AS (
    DELETE FROM live_speech
    WHERE EXISTS (SELECT FROM add_speech) AND call_id = ANY(ARRAY(SELECT call_id FROM add_speech))
)"""
# Calls share the rows of daily sums, so those are locked after all the calls, and in order too.
_SUMS: Final = f"""
, add_usage AS (
    INSERT INTO model_usage AS sums (
        agent_id, day, role, model, calls, unpriced, estimated,
        input_tokens, cached_input_tokens, output_tokens, cost)
    SELECT agent_id, day, role, model, count(*), count(*) - count(cost), count(*) FILTER (WHERE estimated),
        coalesce(sum(input_tokens), 0), coalesce(sum(cached_input_tokens), 0),
        coalesce(sum(output_tokens), 0), coalesce(sum(cost), 0)
    FROM won, json_to_recordset(won.usage) AS used(
        role text, model text, estimated bool,
        input_tokens bigint, cached_input_tokens bigint, output_tokens bigint, cost numeric)
    GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (agent_id, day, role, model) DO UPDATE SET {ADD_TO_USAGE}
), add_time AS (
    INSERT INTO supervised_time AS sums (agent_id, day, calls, seconds)
    SELECT agent_id, day, count(*),
        sum(coalesce(seconds, greatest(heard_until - extract(epoch FROM created_at), 0)))
    FROM won WHERE coalesce(seconds, heard_until) IS NOT NULL
    GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (agent_id, day) DO UPDATE SET
        calls = sums.calls + excluded.calls, seconds = sums.seconds + excluded.seconds
)"""
_COMMITTED: Final = f"""
SELECT id, CASE WHEN cardinality(queued) > 0 THEN pg_notify('{WHISPER_CHANNEL}', id::text) END FROM won
"""


def parts_for(rows: Mapping[str, Any]) -> Iterator[LiteralString]:
    """Postgres opens a part's tables and indexes even with no rows for it, so most are left out."""
    if rows["whispers"] or rows["queued"] or rows["settled"]:
        yield _WHISPERS
    if rows["work"]:
        yield _WORK
    if "words" in rows:
        yield _WHOLE_SPEECH
    if rows["usage"] or "seconds" in rows or "heard_until" in rows:
        yield _SUMS


@cache
def statement(parts: frozenset[str]) -> LiteralString:
    chosen = [part for part in (_WHISPERS, _WORK, _WHOLE_SPEECH, _SUMS) if part in parts]
    return "".join([_APPEND, *chosen, _COMMITTED])
