"""Where Twilio reaches us."""

from uuid import UUID

from control_plane.node import Node

PREFIX = "/v1/twilio"


def callback_url(node: Node, account_id: UUID, *path: object) -> str:
    return "/".join((node.public_url + PREFIX, str(account_id), *map(str, path)))


def socket_url(url: str) -> str:
    return url.replace("http", "ws", 1)
