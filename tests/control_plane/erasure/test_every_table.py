"""A new table fails these until somebody has decided what erasure and export do with it."""

from control_plane.erasure.calls import ABOUT_ONE_CALL
from control_plane.export.rows import TABLES
from control_plane.storage.all_tables import metadata

ERASED_WITH_A_CALL = {
    *("events", "raw_inputs", "raw_pieces", "live_speech", "call_speech", "whispers", "outbox", "work"),
    *("recordings", "phone_calls", "text_messages", "caller_messages"),
    *("webhook_deliveries", "step_reports", "test_results"),
}
ERASED_IN_THEIR_OWN_WAY = {
    "calls": "a tombstone stays",
    "appointments": "with their call, or once they are over",
    "memory_evaluations": "lose the call's words",
    "test_runs": "stop, and lose the calls that replayed it",
    "campaign_contacts": "with their number",
    "campaigns": "lose the number from the cause of a pause",
    "do_not_call": "loses its note, and keeps the number so as not to ring it",
    "recording_pickups": "names audio at Twilio until that is deleted",
}
HOLD_NOTHING_OF_A_CALLER = {
    "the account's own": (
        *("accounts", "api_keys", "console_tokens", "retention", "rate_limits", "agents", "agent_versions"),
        *("appointment_books", "phone_accounts", "phone_numbers", "webhook_endpoints"),
        *("widget_tokens", "speech_endpoints"),
    ),
    "refused if they quote a caller": ("directives", "directive_history", "optimizer_steps"),
    "sums": ("trials", "model_usage", "supervised_time", "unrecognised_events", "refusals"),
    "ids and keyed digests": ("audit_entries", "errands", "phone_requests", "widget_counts"),
    "the deployment's": ("wrapped_keys", "data_keys", "processes", "api_nodes"),
}

EXPORTED_IN_THEIR_OWN_WAY = {"accounts", "events", "raw_inputs", "raw_pieces", "recordings"}
NOT_EXPORTED = {
    "secrets": ("wrapped_keys", "data_keys", "console_tokens", "widget_tokens", "speech_endpoints"),
    "the search index": ("live_speech", "call_speech"),
    "work under way": ("outbox", "work", "errands", "recording_pickups", "phone_requests"),
    "health counters": ("unrecognised_events", "refusals", "widget_counts"),
    "the deployment's": ("processes", "api_nodes"),
}


def among(reasons):
    return [name for names in reasons.values() for name in names]


def test_erasure_has_decided_on_every_table():
    assert {table.name for table in ABOUT_ONE_CALL} == ERASED_WITH_A_CALL
    decided = [*ERASED_WITH_A_CALL, *ERASED_IN_THEIR_OWN_WAY, *among(HOLD_NOTHING_OF_A_CALLER)]
    assert sorted(decided) == sorted(metadata.tables)


def test_export_has_decided_on_every_table():
    decided = [*(table.name for table in TABLES), *EXPORTED_IN_THEIR_OWN_WAY, *among(NOT_EXPORTED)]
    assert sorted(decided) == sorted(metadata.tables)
