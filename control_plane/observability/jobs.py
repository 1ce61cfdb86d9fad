"""Counting, timing and tracing each job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from control_plane.log.ref import CallRef
from control_plane.observability import context, metrics
from control_plane.observability.traces import span
from control_plane.storage.database import Unavailable


@contextmanager
def observed_job(kind: str, call: CallRef | None = None) -> Iterator[None]:
    context.about(call)
    began, outcome = time.perf_counter(), "interrupted"
    try:
        with span(f"job {kind}"):
            yield
        outcome = "done"
    except Exception as error:
        context.tag(error, {})
        outcome = "interrupted" if isinstance(error, Unavailable) else "failed"
        raise
    finally:
        metrics.JOBS.labels(kind, outcome).inc()
        metrics.JOB_SECONDS.labels(kind).observe(time.perf_counter() - began)
