"""`sidecar export`, `erase`, `backup` and `restore`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sidecar_oracle.commands.options import Account, DataDir
from sidecar_oracle.private.errors import StartupError

if TYPE_CHECKING:
    from control_plane.erasure.callers import Erasure

File = Annotated[Path, typer.Argument(metavar="FILE")]


def export(file: File, account: Account = "default", data_dir: DataDir = None) -> None:
    """Write all of an account's data but its secrets to a zip of JSON Lines and recordings."""
    from sidecar_oracle.data.accounts import export_account
    from sidecar_oracle.deployment import with_node

    with_node(data_dir, lambda node: export_account(node, account, file))
    typer.echo(f"Exported the account {account!r} to {file} ({file.stat().st_size:,} bytes).")


def erase(
    number: Annotated[str, typer.Argument(help="A phone number, or - to read it from standard input.")],
    account: Account = "default",
    region: Annotated[str | None, typer.Option(help="The country of a number with no +, such as US.")] = None,
    mentions: Annotated[
        Literal["list", "erase", "skip"],
        typer.Option(help="What to do about other calls in which the number was said or given to a tool."),
    ] = "list",
    keep_appointments_to_come: Annotated[
        bool, typer.Option("--keep-appointments-to-come", help="Keep them until they are over.")
    ] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Only say what would be erased.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Erase all that an account holds about a phone number, but its do-not-call entry."""
    from sidecar_oracle.data.accounts import describe, erase_caller, number_in
    from sidecar_oracle.deployment import with_node

    wanted = number_in(sys.stdin.readline(200) if number == "-" else number, region)
    if not (preview or yes or sys.stdin.isatty()):
        raise StartupError("Erasing cannot be undone: look with --preview, and then pass --yes.")

    def is_agreed(erasure: "Erasure") -> bool:
        typer.echo("\n".join(["To be erased:", *describe(erasure, mentions)]))
        return not preview and (yes or typer.confirm("Erase for good?"))

    done = with_node(
        data_dir,
        lambda node: erase_caller(
            node, account, wanted, mentions, keeps_appointments=keep_appointments_to_come, is_agreed=is_agreed
        ),
    )
    typer.echo("Erased." if done else "Nothing was erased.")


def backup(
    file: File,
    with_key: Annotated[
        bool,
        typer.Option(
            "--with-key", help="Put the secret key in too: whoever has the file can then open it all."
        ),
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Copy the private database to one file, whether or not `sidecar serve` is running."""
    from sidecar_oracle.data.backing_up import back_up

    typer.echo("\n".join(back_up(data_dir, file, with_key=with_key)))


def restore(
    file: File,
    replace: Annotated[
        bool, typer.Option("--replace", help="Set aside the database that the data folder has.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Make the private database from a backup. Stop `sidecar serve` first."""
    from sidecar_oracle.data.restoring import restore_backup

    typer.echo("\n".join(restore_backup(data_dir, file, may_replace=replace)))
