"""Every route and socket of the server, found from the applications themselves."""

from types import SimpleNamespace

from fastapi.routing import iter_route_contexts

from console.app import Console
from control_plane.web.app import create_app

_API = create_app(SimpleNamespace(), None, None)

ROUTES = [
    (method, route.path)
    for app in (_API, Console(_API)._pages)
    for route in iter_route_contexts(app.routes)
    for method in sorted(route.methods or ["WS"])
    if method != "HEAD"
]
