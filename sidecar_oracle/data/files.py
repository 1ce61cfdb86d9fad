"""Writing a file that holds calls or secrets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import BinaryIO
from zipfile import is_zipfile

from sidecar_oracle.private.errors import StartupError
from sidecar_oracle.private.folder import explained, sync_folder


def check_may_replace(path: Path) -> None:
    """Last night's backup may go, but not whatever a slip of the hand names."""
    with explained(f"Cannot write {path}"):
        if path.exists() and not (path.is_file() and (not path.stat().st_size or is_zipfile(path))):
            raise StartupError(f"{path} is there already, and is no zip file: choose another name.")


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[BinaryIO]:
    """Only its owner can read it. It gets its name, and replaces an older file, once it is all on disk."""
    with explained(f"Cannot write {path}"):
        target = path.resolve()
        descriptor, draft = mkstemp(prefix=f".{target.name[:100]}.", suffix=".partial", dir=target.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(target)
            sync_folder(target.parent)
        finally:
            Path(draft).unlink(missing_ok=True)
