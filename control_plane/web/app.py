"""The HTTP application."""

from collections.abc import Awaitable
from importlib.metadata import version
from typing import cast

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.routing import compile_path
from starlette.types import Receive, Scope, Send

from control_plane.accounts import routes as accounts
from control_plane.agents import routes as agents
from control_plane.audit_trail import routes as audit_trail
from control_plane.audit_trail.watching import Auditing
from control_plane.calls import routes as calls
from control_plane.campaigns import routes as campaigns
from control_plane.directives import routes as directives
from control_plane.dismissals import routes as dismissals
from control_plane.erasure import routes as erasure
from control_plane.export import routes as export
from control_plane.factory import routes as factory
from control_plane.factory.conversation import Factory
from control_plane.factory_tools import routes as factory_tools
from control_plane.grading import routes as grading
from control_plane.imports import routes as imports
from control_plane.ingest import pull, stream, webhook
from control_plane.ledger import routes as ledger
from control_plane.lift import routes as lift
from control_plane.memory import routes as memory
from control_plane.memory_evaluations import routes as memory_evaluations
from control_plane.node import Node
from control_plane.notifications import routes as notifications
from control_plane.observability import routes as observability
from control_plane.oracle import routes as oracle
from control_plane.providers import routes as providers
from control_plane.proxy import routes as llm
from control_plane.proxy.core import Proxy
from control_plane.refusals import routes as refusals
from control_plane.retention import routes as retention
from control_plane.telephony import routes as telephony
from control_plane.test_calls import routes as test_calls
from control_plane.usage import routes as usage
from control_plane.web import problems
from control_plane.web.dependencies import NodeDep
from control_plane.widget import routes as widget

_FEATURES = (
    llm,
    agents,
    calls,
    imports,
    providers,
    oracle,
    usage,
    memory,
    ledger,
    factory,
    factory_tools,
    telephony,
    campaigns,
    widget,
    grading,
    lift,
    directives,
    test_calls,
    notifications,
    dismissals,
    refusals,
    memory_evaluations,
    accounts,
    retention,
    erasure,
    export,
    audit_trail,
    observability,
)

_WEBHOOK_PATH = compile_path(webhook.PATH)[0]

health = APIRouter(tags=["health"])


@health.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@health.get("/readyz")
async def ready(node: NodeDep) -> dict[str, str]:
    """200 once events can be stored."""
    [(read_only,)] = await node.database.run("SHOW transaction_read_only")
    if read_only == "on":
        raise problems.Problem(503, "the database is read-only")
    return {"status": "ready"}


class _Api(FastAPI):
    """A webhook goes straight to its route. The middleware has nothing for it, and would add a tenth."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = _WEBHOOK_PATH.match(scope["path"]) if scope.get("method") == "POST" else None
        if found is None:
            await super().__call__(scope, receive, send)
            return
        scope["app"], scope["path_params"] = self, found.groupdict()
        request = Request(scope, receive)
        try:
            response = await webhook.receive_webhook(request)
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind in self.exception_handlers)
            answer = cast(Awaitable[Response], self.exception_handlers[kind](request, error))
            await (await answer)(scope, receive, send)
            if kind is Exception:
                raise
        else:
            await response(scope, receive, send)


def create_app(node: Node, proxy: Proxy, agent_factory: Factory) -> FastAPI:
    app = _Api(
        title="Sidecar Oracle",
        version=version("sidecar-oracle"),
        # The interactive pages would load scripts from a CDN. /openapi.json is served.
        docs_url=None,
        redoc_url=None,
        # FastAPI's own would export paths, which hold tokens.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.node = node
    app.state.proxy = proxy
    app.state.factory = agent_factory
    problems.install(app)
    app.add_middleware(Auditing)
    # First, and with no dependency injection: these are the paths of every event and every reply.
    app.add_route(webhook.PATH, webhook.receive_webhook, methods=["POST"])
    for path in llm.COMPLETION_PATHS:
        app.add_route(path, llm.complete, methods=["POST"])
    for router in (health, stream.router, pull.router, *(feature.router for feature in _FEATURES)):
        app.include_router(router)
    return app
