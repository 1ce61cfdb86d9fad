"""DNS, checked inside the connector, so that the address checked is the address connected to."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from aiohttp.abc import AbstractResolver, ResolveResult

from control_plane.outbound.addresses import is_public
from control_plane.outbound.errors import Refused
from control_plane.outbound.policy import HINT

Resolver = Callable[[str], Awaitable[Sequence[str]]]

# Threads of its own: a name server that hangs must not fill the loop's shared pool.
_LOOKUPS = ThreadPoolExecutor(max_workers=64, thread_name_prefix="dns")


async def system_resolver(host: str) -> Sequence[str]:
    loop = asyncio.get_running_loop()
    answers = await loop.run_in_executor(_LOOKUPS, socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM)
    return [str(answer[4][0]) for answer in answers]


class CheckedResolver(AbstractResolver):
    def __init__(self, resolver: Resolver, *, public_only: bool) -> None:
        self._resolver = resolver
        self._public_only = public_only

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        addresses = await self._resolver(host)
        if not addresses:
            raise socket.gaierror(socket.EAI_NONAME, "no address")
        if self._public_only and not all(map(is_public, addresses)):
            raise Refused(f"{host} resolves to an address that is not public ({HINT})")
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=socket.IPPROTO_TCP,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in dict.fromkeys(addresses)
        ]

    async def close(self) -> None:
        """There is nothing to release."""
