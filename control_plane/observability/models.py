"""Counting, timing and tracing each question to a supervisor model."""

import time
from typing import Any

from opentelemetry.trace import SpanKind

from control_plane.observability import metrics
from control_plane.observability.traces import span
from inference.models import Answer, ModelFailure, Models, Role


class ObservedModels(Models):
    async def ask(self, role: Role, *question: Any, **options: Any) -> Answer[Any]:
        began, outcome, usage = time.perf_counter(), "cancelled", None
        with span(f"model {role}", SpanKind.CLIENT) as current:
            try:
                answer = await super().ask(role, *question, **options)
                outcome, usage = "answered", answer.usage
                return answer
            except ModelFailure as failure:
                outcome, usage = failure.kind, failure.usage
                raise
            finally:
                current.set_attribute("sidecar.outcome", outcome)
                metrics.MODEL_CALLS.labels(role, outcome).inc()
                if usage is not None:
                    metrics.MODEL_SECONDS.labels(role).observe(time.perf_counter() - began)
                    metrics.MODEL_TOKENS.labels(role, "input").inc(usage.input_tokens)
                    metrics.MODEL_TOKENS.labels(role, "output").inc(usage.output_tokens)
