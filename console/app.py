"""The console, set in front of the API."""

from fastapi import Depends, FastAPI
from starlette.types import Receive, Scope, Send

from console.agents import routes as agents
from console.builder import routes as builder
from console.call import routes as call
from console.calls import routes as calls
from console.directives import routes as directives
from console.frame import assets, errors, gateway, sign_in
from console.frame.live import Watchers
from console.frame.policy import with_policy
from console.frame.session import signed_in
from console.memory import routes as memory
from console.overview import routes as overview
from console.playground import routes as playground
from console.quality import routes as quality
from console.settings import routes as settings
from control_plane.audit_trail.watching import Auditing
from control_plane.web.dependencies import permitted

# A fixed path comes before the one that would take it for an id.
_SECTIONS = (
    overview,
    calls,
    call,
    memory,
    playground,
    quality,
    directives,
    builder,
    agents,
    settings,
)


class Console:
    """Answers what is under /console, and hands everything else to `api` untouched."""

    def __init__(self, api: FastAPI, *, is_demo: bool = False) -> None:
        self._api = api
        self._watchers = Watchers()
        self._pages = FastAPI(
            openapi_url=None,
            redirect_slashes=False,
            # The framework's own would export paths and the messages of errors.
            telemetry={"tracing": False, "metrics": False, "logs": False},
        )
        self._pages.add_middleware(Auditing)
        self._pages.state.api = api
        self._pages.state.node = api.state.node
        self._pages.state.watchers = self._watchers
        self._pages.state.is_demo = is_demo
        errors.install(self._pages)
        self._pages.include_router(assets.router)
        self._pages.include_router(sign_in.router)
        # The API checks the scope of what the gateway hands it.
        self._pages.include_router(gateway.router, dependencies=[Depends(signed_in)])
        for section in _SECTIONS:
            self._pages.include_router(section.router, dependencies=[Depends(signed_in), Depends(permitted)])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if f"{scope.get('path')}/".startswith("/console/"):
            await self._pages({**scope, "path": scope["path"].rstrip("/")}, receive, with_policy(send))
        else:
            await self._api(scope, receive, send)

    def close(self) -> None:
        """End the live streams, which a stopping server would otherwise wait for."""
        self._watchers.close()
