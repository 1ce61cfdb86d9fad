"""Styles and scripts. Their address holds a digest of them all, so a browser may keep them for good."""

from hashlib import sha256
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from control_plane.web.dependencies import found

router = APIRouter()

_FOLDER = Path(__file__).parents[1] / "static"
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {
    file.relative_to(_FOLDER).as_posix(): file for file in sorted(_FOLDER.rglob("*")) if file.suffix in _TYPES
}
_VERSION = sha256(b"".join(file.read_bytes() for file in _FILES.values())).hexdigest()[:12]


def asset(name: str) -> str:
    return f"/console/static/{_VERSION}/{name}"


@router.get("/console/static/{version}/{name:path}")
async def serve_asset(version: str, name: str) -> Response:
    file = found(_FILES.get(name), "file")
    # During an upgrade, a page from one node may ask another for its files.
    headers = {"Cache-Control": "max-age=31536000, immutable"} if version == _VERSION else {}
    return FileResponse(file, headers=headers, media_type=_TYPES[file.suffix])
