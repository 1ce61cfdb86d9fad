"""`sidecar keys link`."""

import sys
from pathlib import Path
from uuid import UUID

from console.frame.sign_in import one_time_link
from control_plane.accounts.keys import AccountKeys
from control_plane.accounts.scopes import SCOPES
from control_plane.audit_trail.commands import record_command
from control_plane.node import Node
from sidecar_oracle.agents.api import local_url
from sidecar_oracle.deployment import with_node
from sidecar_oracle.names import named_account
from sidecar_oracle.private.errors import StartupError


def print_link(account: str, key_id: UUID | None, data_dir: Path | None) -> None:
    async def issue(node: Node) -> str:
        account_id = await named_account(node, account)
        active = await AccountKeys(node.database, account_id).active()
        if not active:
            raise StartupError(f"The account {account!r} has no active key: run `sidecar keys create`.")
        if key_id is not None and key_id not in [key.id for key in active]:
            raise StartupError(
                f"{key_id} is no active key of the account {account!r}: see `sidecar keys list`."
            )
        chosen: UUID = key_id or max(active, key=lambda key: SCOPES.index(key.scope)).id
        await record_command(node.database, account_id, "session.make_link", key=chosen)
        return await one_time_link(node, chosen)

    link = with_node(data_dir, issue)
    # With no public URL the link is a path, and only a running `serve` says where it listens.
    if link.startswith("/"):
        if url := local_url(data_dir):
            link = url + link
        else:
            print("Put the server's address before this path, or set SIDECAR_PUBLIC_URL.", file=sys.stderr)
    print(link)
