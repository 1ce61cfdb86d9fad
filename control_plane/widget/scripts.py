"""The files in `page/`, as browsers get them."""

import json
from functools import cache
from hashlib import sha256
from importlib.resources import files

from fastapi import Request, Response


def _source(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


@cache
def widget_script() -> str:
    """One closure, so that the host's page gets one request and no new globals."""
    parts = "\n".join(map(_source, ("voice.js", "view.js", "chat.js")))
    return f'(() => {{\n"use strict";\nconst STYLES = {json.dumps(_source("widget.css"))};\n{parts}}})();\n'


@cache
def microphone_script() -> str:
    return _source("microphone.js")


def serve(request: Request, script: str) -> Response:
    headers = {
        "ETag": f'"{sha256(script.encode()).hexdigest()[:32]}"',
        "Cache-Control": "public, max-age=300",
        "Access-Control-Allow-Origin": "*",
        "Cross-Origin-Resource-Policy": "cross-origin",
        "X-Content-Type-Options": "nosniff",
    }
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(script, headers=headers, media_type="text/javascript")
