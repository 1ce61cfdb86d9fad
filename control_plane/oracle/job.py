from control_plane.node import Node
from control_plane.work.leases import Lease

LEASE_SECONDS = 30.0


async def run(node: Node, lease: Lease) -> None:
    raise NotImplementedError
