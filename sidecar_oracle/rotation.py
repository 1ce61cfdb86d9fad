"""`sidecar encryption`: every process learns the new key before any of them seals with it."""

import asyncio

from adapters.plain_text import counted
from control_plane.audit_trail.commands import record_command
from control_plane.node import Node
from control_plane.storage.key_ring import OtherSecrets
from control_plane.storage.resealing import reseal, values_by_key
from control_plane.storage.vault import REFRESH_SECONDS
from sidecar_oracle.private.errors import StartupError

_UNTIL_EVERY_NODE_KNOWS = 2 * REFRESH_SECONDS + 1


async def rotate_data_key(node: Node, *, forget_other_secrets: bool) -> None:
    try:
        number = await node.vault.add_key(forget_other_secrets=forget_other_secrets)
    except OtherSecrets as error:
        raise StartupError(
            f"This database is also opened by {counted(error.count, 'secret')} that this command lacks: a "
            "SIDECAR_API_KEY, or another data folder's secret.key. A server that has only those could not "
            "read the new key, so nothing was changed. Run this with the servers' environment. If every "
            "server shares a secret with this command, add --forget-other-secrets."
        ) from None
    await record_command(node.database, None, "encryption.rotate")
    print(f"Made data key {number}. Waiting for the running servers to learn it.", flush=True)
    await asyncio.sleep(_UNTIL_EVERY_NODE_KNOWS)
    await node.vault.use_key(number)
    print(f"Data key {number} is in use. Waiting for them to take it up.", flush=True)
    await asyncio.sleep(_UNTIL_EVERY_NODE_KNOWS)
    print(f"Encrypted {counted(await reseal(node.database, node.vault), 'stored secret')} again.")
    await print_status(node)


async def print_status(node: Node) -> None:
    counts, in_use = await values_by_key(node.database), node.vault.key_in_use
    print(f"Data key {in_use} is in use, and encrypts {counted(counts[in_use], 'stored secret')}.")
    if behind := counts.total() - counts[in_use]:
        print(f"Older keys still encrypt {behind:,}: run `sidecar encryption rotate`.")
