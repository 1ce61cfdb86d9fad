from control_plane.node import Node


async def tend(node: Node) -> None:
    return None
