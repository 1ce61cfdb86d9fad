"""The first thing that a request meets."""

from starlette.types import ASGIApp

from control_plane.node import Node


def admitting(app: ASGIApp, node: Node) -> ASGIApp:
    return app
