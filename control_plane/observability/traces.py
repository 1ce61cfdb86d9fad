"""OpenTelemetry spans, which are off unless `SIDECAR_TRACES` is set.

The provider is never made the global one. FastAPI and other libraries would then add spans of their own,
with URL paths and errors' messages in them.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import version

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer

from control_plane.observability import context

_FLUSH_SECONDS = 0.5
_UNTRACED = nullcontext(trace.INVALID_SPAN)

_tracer: Tracer | None = None
_send_the_rest: Callable[[], object] | None = None


def start(role: str) -> None:
    """Spans wait in a bounded queue for a thread to send them, so a collector cannot hold up a call."""
    global _tracer, _send_the_rest
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    os.environ.setdefault("OTEL_SERVICE_NAME", "sidecar-oracle")
    resource = Resource.create({"service.version": version("sidecar-oracle"), "sidecar.role": role})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer, _send_the_rest = provider.get_tracer("sidecar_oracle"), provider.force_flush


def flush() -> None:
    """Before stopping. The exporter would try a dead collector for many seconds."""
    if _send_the_rest is not None:
        sending = threading.Thread(target=_send_the_rest, daemon=True)
        sending.start()
        sending.join(_FLUSH_SECONDS)


def span(
    name: str, kind: SpanKind = SpanKind.INTERNAL, parent: Context | None = None
) -> AbstractContextManager[Span]:
    """`name` is a word from this source. Of an error, only its type is kept."""
    return _UNTRACED if _tracer is None else _span(_tracer, name, kind, parent)


def ids() -> dict[str, str]:
    current = trace.get_current_span().get_span_context()
    if not current.is_valid:
        return {}
    return {"trace_id": f"{current.trace_id:032x}", "span_id": f"{current.span_id:016x}"}


@contextmanager
def _span(tracer: Tracer, name: str, kind: SpanKind, parent: Context | None) -> Iterator[Span]:
    with tracer.start_as_current_span(
        name, parent, kind, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            context.tag(error, ids())
            current.set_status(StatusCode.ERROR)
            current.set_attribute("error.type", type(error).__name__)
            raise
        finally:
            current.set_attributes({f"sidecar.{name}": value for name, value in context.ids().items()})
