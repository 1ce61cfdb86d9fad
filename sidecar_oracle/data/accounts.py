"""Exporting an account, and erasing one of its callers."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from control_plane.audit_trail.commands import record_command
from control_plane.campaigns.numbers import region_code
from control_plane.erasure.callers import Caller, Erasure, Mentions
from control_plane.erasure.spellings import Number
from control_plane.export.archive import AlreadyExporting, export_of
from control_plane.node import Node
from sidecar_oracle.data.files import check_may_replace, whole_or_nothing
from sidecar_oracle.names import named_account
from sidecar_oracle.private.errors import StartupError


async def export_account(node: Node, account: str, path: Path) -> None:
    check_may_replace(path)
    account_id = await named_account(node, account)
    await record_command(node.database, account_id, "account.export", kind="read")
    assert node.settings.database_url is not None
    chunks = export_of(node.settings.database_url.get_secret_value(), node.vault, account_id)
    try:
        with whole_or_nothing(path) as file:
            while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
                file.write(chunk)
    except AlreadyExporting:
        raise StartupError(
            "Another export of this account is under way: try again when it has ended."
        ) from None


def number_in(written: str, region: str | None) -> Number:
    try:
        return Number.read(written, region and region_code(region))
    except ValueError as error:
        raise StartupError(f"Cannot read the number: {str(error).replace('a region', '--region')}.") from None


async def erase_caller(
    node: Node,
    account: str,
    number: Number,
    mentions: Mentions,
    *,
    keeps_appointments: bool,
    is_agreed: Callable[[Erasure], bool],
) -> Erasure | None:
    """None unless the preview `is_agreed`."""
    account_id = await named_account(node, account)
    caller = await Caller.find(node, account_id, number, mentions, keeps_appointments=keeps_appointments)
    if not is_agreed(await caller.preview()):
        return None
    await record_command(node.database, account_id, "number.erase", call=caller.call_ids)
    return await caller.erase()


def describe(erasure: Erasure, mentions: Mentions) -> list[str]:
    lines = [f"{count:>7,}  {name.replace('_', ' ')}" for name, count in erasure.erased]
    if erasure.appointments_to_come:
        lines.append(
            f"Appointments still to come: {erasure.appointments_to_come:,}. They are erased too, "
            "unless --keep-appointments-to-come keeps them until they are over."
        )
    if erasure.mentions:
        fate = (
            "They are among the calls"
            if mentions == "erase"
            else "They stay, unless you pass --mentions erase"
        )
        lines += [f"Other calls that mention the number: {erasure.mentions:,}. {fate}."]
        lines += [f"  {call_id}" for call_id in erasure.mentioned_in]
    if erasure.on_do_not_call_list:
        lines.append("The number stays on the do-not-call list, so that no list can ring it again.")
    return lines
