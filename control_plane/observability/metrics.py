"""What one process counts. A label's value is a word from this source, never one that a user chose."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Literal, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from control_plane.log.change import Change
from reducer.events import WhisperIssued, WhisperUpdated

Shed = Literal["rate_limited", "overloaded", "partial", "connections"]
Fallback = Literal["overloaded", "log", "memory", "upstream_refused", "gate", "fault"]

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_QUICK = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_SLOW = (0.05, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 120)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"sidecar_{name}", meaning, labels, registry=REGISTRY)


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(f"sidecar_{name}", meaning, labels, buckets=buckets, registry=REGISTRY)


REQUESTS = _counter("requests", "Requests and socket handshakes answered.", "method", "route", "status")
REQUEST_SECONDS = _histogram("request_seconds", "Time until an answer began.", _QUICK, "route")
OPEN_SOCKETS = Gauge("sidecar_open_sockets", "WebSockets that clients hold open.", registry=REGISTRY)
JOBS = _counter("jobs", "Jobs run.", "kind", "outcome")
JOB_SECONDS = _histogram("job_seconds", "Time that a job ran.", _SLOW, "kind")
MODEL_CALLS = _counter("model_calls", "Requests to models.", "role", "outcome")
MODEL_SECONDS = _histogram("model_seconds", "Time until a model answered or failed.", _SLOW, "role")
MODEL_TOKENS = _counter("model_tokens", "Tokens of supervisor models.", "role", "direction")
LOOP_LAG = _histogram("event_loop_lag_seconds", "How late a timer fired.", _QUICK)
LOG_LINES = _counter("log_lines", "Lines logged.", "level")

_EVENTS = _counter("events_stored", "Events committed to calls' logs.")
_COMMIT_SECONDS = _histogram("commit_seconds", "Time of one group commit.", (0.001, 0.0025, *_QUICK))
_COMMIT_CHANGES = _histogram("commit_changes", "Changes in one group commit.", (1, 2, 4, 8, 16, 32, 64, 128))
_WHISPERS = _counter("whispers", "Whispers that reached a status.", "source", "status")
_WHISPER_SECONDS = _histogram(
    "whisper_seconds", "Time from a whisper's issue to its sending.", _QUICK, "source"
)
_SHED = _counter("shed", "Input turned away or dropped for want of capacity or allowance.", "reason")
_REFUSED = _counter("refused", "Input to agents' URLs that was not accepted.", "reason")
_FALLBACKS = _counter("proxy_fallbacks", "Proxied requests that went on with less supervision.", "cause")

# A series that began at 1 would show no increase, and raise no alert.
for _instrument, _values in (
    (_SHED, get_args(Shed)),
    (_FALLBACKS, get_args(Fallback)),
    (LOG_LINES, ["ERROR"]),
):
    for _value in _values:
        _instrument.labels(_value)

_OF_A_WHISPER = frozenset({WhisperIssued, WhisperUpdated})


def stored(change: Change) -> None:
    """Once it is committed."""
    _EVENTS.inc(len(change.events))
    for event in change.events:
        if type(event) in _OF_A_WHISPER:
            assert isinstance(event, WhisperIssued | WhisperUpdated)
            _count_whisper(change, event)


def committed(changes: int, seconds: float) -> None:
    _COMMIT_CHANGES.observe(changes)
    _COMMIT_SECONDS.observe(seconds)


def shed(reason: Shed) -> None:
    _SHED.labels(reason).inc()


def refused(reason: str) -> None:
    _REFUSED.labels(reason).inc()


def proxy_fell_back(cause: Fallback) -> None:
    _FALLBACKS.labels(cause).inc()


@contextmanager
def talker_asked() -> Iterator[None]:
    """Around one request to the model that speaks, for the proxy or for a factory agent."""
    began, outcome = perf_counter(), "cancelled"
    try:
        yield
        outcome = "answered"
    except Exception:
        outcome = "error"
        raise
    finally:
        MODEL_CALLS.labels("talker", outcome).inc()
        MODEL_SECONDS.labels("talker").observe(perf_counter() - began)


def _count_whisper(change: Change, event: WhisperIssued | WhisperUpdated) -> None:
    if (whisper := change.state.whispers.get(event.whisper_id)) is None:
        return
    source, before = whisper.decision.source, change.before.whispers.get(whisper.id)
    if isinstance(event, WhisperIssued):
        _WHISPERS.labels(source, "issued").inc()
    # A try that failed is logged as `issued` again, and a note that is pulled twice as `sent` again.
    elif event.status not in ("issued", before and before.status):
        _WHISPERS.labels(source, event.status).inc()
        if event.status == "sent" and whisper.sent_at is not None:
            _WHISPER_SECONDS.labels(source).observe(max(0, whisper.sent_at - whisper.issued_at))
