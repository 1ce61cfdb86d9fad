"""Where Twilio reaches us."""

from uuid import UUID

from control_plane.node import Node
from control_plane.settings import Settings
from control_plane.telephony.errors import NotSetUp

PREFIX = "/v1/twilio"


def callback_url(node: Node, account_id: UUID, *path: object) -> str:
    return "/".join((node.public_url + PREFIX, str(account_id), *map(str, path)))


def check_reachable(settings: Settings) -> None:
    """Money is not spent on a number or a call that could never reach us. A stand-in needs no TLS."""
    scheme = "https" if settings.twilio_base_url.startswith("https") else "http"
    if not (settings.public_url or "").startswith(scheme):
        raise NotSetUp("Twilio cannot reach this server: set SIDECAR_PUBLIC_URL to its public https address")


def socket_url(url: str) -> str:
    return url.replace("http", "ws", 1)
