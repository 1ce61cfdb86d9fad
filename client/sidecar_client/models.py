"""What the REST API returns. These are plain dicts, so a newer server may add fields and values."""

from typing import Any, TypedDict


class Agent(TypedDict):
    id: str
    name: str
    provider: str
    mode: str
    version: int
    created_at: str
    webhook_url: str
    stream_url: str
    llm_url: str
    pull_url: str
    has_webhook_secret: bool
    has_provider_api_key: bool
    provider_options: dict[str, Any]
    relay_url: str | None
    preamble: str | None
    objective: str | None
    criteria: list[Any]
    guardrails: list[str]
    tools: list[dict[str, Any]]
    tools_report_results: bool
    reflexes: dict[str, Any]
    upstream: dict[str, Any] | None
    memory: dict[str, Any]


class CallReference(TypedDict):
    id: str
    provider_call_id: str


class CallSummary(CallReference):
    agent_id: str
    status: str
    score: float | None
    score_source: str | None
    ground_truth: bool | None
    needs_call_back: bool | None
    finding_kinds: list[str] | None
    caller_number: str | None
    arm: str | None
    directive_version: int | None
    outcome: float | None
    started_at: str | None
    ended_at: str | None
    created_at: str


class Turn(TypedDict):
    id: str
    role: str
    text: str
    language: str | None
    final: bool
    interrupted: bool
    at: str | None


class ToolRun(TypedDict):
    id: str
    name: str
    outcome: str
    action: str
    arguments: Any
    result: Any
    at: str | None


class Dismissal(TypedDict):
    reason: str
    by: str
    at: str


class Finding(TypedDict):
    id: str
    kind: str
    reason: str | None
    message_index: int | None
    quote: str
    evidence: str
    turn_id: str | None
    tool_call_id: str | None
    action: str | None
    corrected: bool
    dismissed: bool
    dismissal: Dismissal | None


class Deduction(TypedDict):
    finding: int
    kind: str
    points: float


class WhisperRecord(TypedDict):
    id: str
    text: str
    source: str
    status: str
    detail: str | None
    kind: str
    reason: str
    silent: bool
    effect: str | None
    turn_id: str | None
    tool_call_id: str | None
    issued_at: str
    latency_ms: float | None


class Call(CallSummary):
    end_reason: str | None
    recording_url: str | None
    language: str | None
    language_covered: bool
    fold_version: int
    transcript: list[Turn]
    tools: list[ToolRun]
    findings: list[Finding]
    deductions: list[Deduction]
    whispers: list[WhisperRecord]


class Event(TypedDict):
    seq: int
    type: str
    version: int
    seen_at: str
    data: dict[str, Any]


class ImportProblem(TypedDict):
    file: str
    line: int | None
    cause: str


class ImportTally(TypedDict):
    imported: int
    existing: int
    unreadable: int
    problems: list[ImportProblem]


class Capability(TypedDict):
    supported: bool
    how: str | None
    basis: str


class Provider(TypedDict):
    id: str
    title: str
    capabilities: dict[str, Capability]
    options: dict[str, Any]


class Intervention(TypedDict):
    """A whisper as `GET /v1/whispers` lists it."""

    id: str
    call_id: str
    agent_id: str
    created_at: str
    source: str
    status: str
    text: str | None
    detail: str | None


class Report(TypedDict):
    call_id: str
    agent_id: str
    provider_call_id: str
    created_at: str
    score: float | None
    score_source: str | None
    deterministic_score: float | None
    ground_truth: bool | None
    label: str | None
    criteria: dict[str, Any]
    overruled: bool
    judge_status: str | None
    judge_label: str | None
    judge_reason: str | None
    findings: list[Finding]
    deductions: list[Deduction]


class Refusal(TypedDict):
    use: str
    reason: str
    title: str
    cure: str
    detail: str
    count: int
    first_at: str
    last_at: str


class Key(TypedDict):
    id: str
    name: str
    scope: str
    last_four: str
    created_at: str
    expires_at: str | None
    revoked_at: str | None
    is_active: bool
    is_current: bool


class NewKey(Key):
    key: str


class Retention(TypedDict):
    days: int | None
    changed_at: str | None
    calls_due: int


class RetentionPreview(TypedDict):
    days: int
    stored_before: str
    calls_due: int
    test_calls_due: int
    call_backs_due: int
    calls_kept: int


class Erasure(TypedDict):
    erased: dict[str, int]
    appointments_to_come: int
    mentions: int | None
    mentioned_in: list[str]
    on_do_not_call_list: bool


class AuditTarget(TypedDict):
    type: str
    id: str


class AuditEntry(TypedDict):
    id: str
    created_at: str
    key_id: str | None
    actor: str
    via: str
    kind: str
    action: str
    route: str | None
    targets: list[AuditTarget]
    fields: list[str]
    outcome: str
    status: int | None
