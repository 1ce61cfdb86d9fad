"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DataDir = Annotated[
    Path | None,
    typer.Option(
        envvar="SIDECAR_DATA_DIR",
        help="Where the private database and the secret key are kept.",
        show_default="~/.local/share/sidecar-oracle",
    ),
]
Url = Annotated[
    str | None,
    typer.Option(envvar="SIDECAR_URL", help="The server.", show_default="the data folder's `sidecar serve`"),
]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")]
Account = Annotated[str, typer.Option(help="The account's name.")]
