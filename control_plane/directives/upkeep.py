from control_plane.node import Node


async def tend(node: Node) -> None:
    """Run by every worker, once a second."""
