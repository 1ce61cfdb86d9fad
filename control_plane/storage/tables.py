"""The schema. `events` is the truth about calls; the other tables about calls follow from it."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB, TSVECTOR

metadata = MetaData()


def _time(name: str, *, nullable: bool = True) -> Column[Any]:
    return Column(name, DateTime(timezone=True), nullable=nullable)


def stamped(name: str) -> Column[Any]:
    """A time that is the row's own making, unless it is given."""
    return Column(name, DateTime(timezone=True), nullable=False, server_default=func.clock_timestamp())


wrapped_keys = Table(
    "wrapped_keys",
    metadata,
    Column("wrapped", LargeBinary, primary_key=True),
)

# The keys that rotation has added. The first key, number 0, has no row.
data_keys = Table(
    "data_keys",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    _time("in_use_since"),
)

accounts = Table(
    "accounts",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    stamped("created_at"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("name", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("last_four", Text, nullable=False),
    stamped("created_at"),
    _time("revoked_at"),
    Column("scope", Text, nullable=False, server_default="admin"),
    _time("expires_at"),
)

agents = Table(
    "agents",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("definition", JSON, nullable=False),
    Column("secrets", Text, nullable=False),
    stamped("created_at"),
    _time("deleted_at"),
    _time("next_poll_at"),
    Column("standing", JSON),
    Index("agents_by_account", "account_id", "created_at", "id"),
)

unrecognised_events = Table(
    "unrecognised_events",
    metadata,
    Column("agent_id", ForeignKey("agents.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),
)

# No index holds a column that every event changes, so those updates stay within their page.
calls = Table(
    "calls",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("account_id", Uuid, nullable=False),
    Column("agent_id", ForeignKey("agents.id"), nullable=False),
    Column("provider_call_id", Text, nullable=False),
    Column("last_seq", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("score", Double),
    Column("score_source", Text),
    Column("ground_truth", Boolean),
    Column("needs_call_back", Boolean),
    Column("finding_kinds", ARRAY(Text)),
    Column("caller_number", Text),
    _time("started_at"),
    _time("ended_at"),
    _time("wake_at"),
    _time("updated_at", nullable=False),
    stamped("created_at"),
    Column("is_test", Boolean, server_default="false"),
    Column("arm", Text),
    Column("holdout_share", Double),
    Column("directive_version", Integer),
    Column("trial_id", Uuid),
    Column("is_canary", Boolean),
    Column("deterministic_score", Double),
    Column("completed", Boolean),
    Column("outcome", Double),
    Column("label", Text),
    Column("judge_status", Text),
    Column("criteria_labels", JSONB(none_as_null=True)),
    Column("judge_summary", JSONB(none_as_null=True)),
    Column("label_reviews", JSONB(none_as_null=True)),
    _time("called_back_at"),
    Column("false_claims_caught", Integer),
    Column("false_claims_standing", Integer),
    Column("standing_claim", JSONB(none_as_null=True)),
    Index("calls_by_trial", "trial_id", "created_at", "id", postgresql_where=text("trial_id IS NOT NULL")),
    Index("calls_by_account", "account_id", "created_at", "id"),
    Index("calls_by_agent", "agent_id", "created_at", "id"),
    Index("calls_live", "id", postgresql_where=text("status = 'live'")),
    Index("calls_to_call_back", "account_id", "created_at", "id", postgresql_where=text("needs_call_back")),
)

# The turns of calls that have no report yet. They are few, so a search reads them all and no word is indexed.
live_speech = Table(
    "live_speech",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("arrival", Integer, primary_key=True),
    Column("speech", Text, nullable=False),
    Column("words", TSVECTOR, nullable=False),
)

call_speech = Table(
    "call_speech",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("speech", Text, nullable=False),
    Column("words", TSVECTOR, nullable=False),
    Index("call_speech_by_word", "words", postgresql_using="gin"),
)

# `json` keeps the text as written. `jsonb` would reorder keys, and a replay would differ from the live fold.
events = Table(
    "events",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("type", Text, nullable=False),
    Column("version", SmallInteger, nullable=False),
    Column("key", Text),
    Column("input_key", Text),
    Column("data", JSON, nullable=False),
    Index("events_once", "call_id", "key", unique=True, postgresql_where=text("key IS NOT NULL")),
)

raw_inputs = Table(
    "raw_inputs",
    metadata,
    Column("id", BigInteger, Identity(), nullable=False),
    Column("call_id", Uuid, nullable=False),
    Column("after_seq", Integer, nullable=False),
    Column("digest", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("direction", Text, nullable=False),
    Column("body", JSON, nullable=False),
    _time("received_at", nullable=False),
    UniqueConstraint("call_id", "after_seq", "digest", name="raw_inputs_once"),
)

raw_pieces = Table(
    "raw_pieces",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("body", JSON, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("whisper_id", Text, primary_key=True),
    Column("claimed", Boolean, nullable=False, server_default="false"),
    _time("due_at", nullable=False),
)

work = Table(
    "work",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("wanted_seq", Integer, nullable=False),
    Column("attempts", Integer, nullable=False, server_default="0"),
    _time("due_at", nullable=False),
    _time("leased_until"),
)

# Work that is about something other than one call.
errands = Table(
    "errands",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject_id", Uuid, primary_key=True),
    Column("attempts", Integer, nullable=False, server_default="0"),
    _time("due_at", nullable=False),
    _time("woken_at"),
    _time("leased_until"),
)

# A row is a whisper, an oracle run, or a run with the whisper that it made.
whispers = Table(
    "whispers",
    metadata,
    Column("call_id", Uuid, primary_key=True),
    Column("id", Uuid, primary_key=True),
    Column("account_id", Uuid, nullable=False),
    Column("agent_id", Uuid, nullable=False),
    _time("created_at", nullable=False),
    Column("source", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("whisper", JSON),
    Column("run", JSON),
    Index("whispers_by_account", "account_id", "created_at", "id"),
    Index("whispers_by_agent", "agent_id", "created_at", "id"),
)

# These two hold each day's sums and name no call, so erasing one undoes neither a bill nor a cap.
model_usage = Table(
    "model_usage",
    metadata,
    Column("agent_id", Uuid, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("role", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("unpriced", BigInteger, nullable=False),
    Column("estimated", BigInteger, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("cached_input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("cost", Numeric, nullable=False),
)

supervised_time = Table(
    "supervised_time",
    metadata,
    Column("agent_id", Uuid, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
)
