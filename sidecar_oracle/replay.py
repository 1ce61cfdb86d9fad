"""Folding a stored call again."""

from rich.console import Console
from rich.text import Text

from adapters.plain_text import one_line
from control_plane.audit_trail.commands import record_command
from control_plane.calls.views import call_detail
from control_plane.log.reader import read_log
from control_plane.node import Node
from reducer.codec import UnreadableEvent
from reducer.fold import fold_all
from sidecar_oracle.call_view import show_call
from sidecar_oracle.names import named_call
from sidecar_oracle.private.errors import StartupError


async def replay_call(node: Node, call_id: str, *, as_json: bool) -> None:
    row = await named_call(node, call_id)
    await record_command(node.database, row.account_id, "call.read", kind="read", call=row.id)
    try:
        log = await read_log(node.database, row.id)
    except UnreadableEvent as error:
        raise StartupError(f"Cannot replay the call: {error}.") from None
    if as_json:
        print(call_detail(row, fold_all(log)).model_dump_json())
        return
    console = Console(highlight=False)
    console.print(Text(f"Call {row.id} ({one_line(row.provider_call_id)}), {len(log)} events\n", "bold"))
    show_call(console, log)
