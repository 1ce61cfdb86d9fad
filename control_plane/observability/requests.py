"""Counting, timing and tracing each request. Its path holds tokens, so it goes by its route's template."""

from collections.abc import Awaitable, Callable
from functools import cache
from time import perf_counter

from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from control_plane.node import Node
from control_plane.observability import context, metrics, traces
from control_plane.observability.processes import watch

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
# For what is answered ahead of the API's router.
_BY_PREFIX = {
    "/v1/hooks/": "/v1/hooks/{agent_id}/{token}",
    "/v1/streams/": "/v1/streams/{agent_id}/{token}",
    "/console": "/console",
}
_STATUS_OF_HANDSHAKE = {"websocket.accept": 101, "websocket.close": 403}
# As nginx has it: the client left before any answer.
_UNANSWERED = 499


def observed(app: ASGIApp, node: Node) -> ASGIApp:
    watch(node, "api")
    return Observed(app, is_traced=node.settings.traces)


class Observed:
    def __init__(self, app: ASGIApp, *, is_traced: bool) -> None:
        self._app = app
        self._is_traced = is_traced

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        context.about(None)
        began, status = perf_counter(), 0

        def answer(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message.get("status") or _STATUS_OF_HANDSHAKE[message["type"]]
                _count(scope, status, began)
                if status == 101:
                    metrics.OPEN_SOCKETS.inc()
            return send(message)

        try:
            # A socket's span would last as long as its call. Its frames' commits have spans of their own.
            if self._is_traced and scope["type"] == "http":
                await self._traced(scope, receive, answer, lambda: status)
            else:
                await self._app(scope, receive, answer)
        except Exception:
            if not status:
                _count(scope, status := 500, began)
            raise
        finally:
            if not status:
                _count(scope, _UNANSWERED, began)
            elif status == 101:
                metrics.OPEN_SOCKETS.dec()

    async def _traced(self, scope: Scope, receive: Receive, send: Send, status: Callable[[], int]) -> None:
        # Not `tracestate` or `baggage`, which hold whatever the sender likes.
        carried = {"traceparent": dict(scope["headers"]).get(b"traceparent", b"").decode("latin-1")}
        with traces.span(
            "request", SpanKind.SERVER, TraceContextTextMapPropagator().extract(carried)
        ) as span:
            try:
                await self._app(scope, receive, send)
            finally:
                method, route = _method(scope), _route(scope)
                span.update_name(f"{method} {route}")
                span.set_attributes({"http.request.method": method, "http.route": route})
                if status():
                    span.set_attribute("http.response.status_code", status())
                if status() >= 500:
                    span.set_status(StatusCode.ERROR)


def _count(scope: Scope, status: int, began: float) -> None:
    count, time = _instruments(_method(scope), _route(scope), status)
    count()
    time(perf_counter() - began)


@cache
def _instruments(method: str, route: str, status: int) -> tuple[Callable[[], None], Callable[[float], None]]:
    return metrics.REQUESTS.labels(method, route, status).inc, metrics.REQUEST_SECONDS.labels(route).observe


def _method(scope: Scope) -> str:
    method: str = scope.get("method", "GET")
    return method if method in _METHODS else "other"


def _route(scope: Scope) -> str:
    if (route := scope.get("route")) is not None:
        return str(route.path)
    for prefix, template in _BY_PREFIX.items():
        if scope["path"].startswith(prefix):
            return template
    return "other"
