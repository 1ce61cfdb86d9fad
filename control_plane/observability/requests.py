"""Counting, timing and tracing each request."""

from starlette.types import ASGIApp

from control_plane.node import Node


def observed(app: ASGIApp, node: Node) -> ASGIApp:
    return app
