"""The files that the commands write."""

from pathlib import Path

from sidecar_oracle.private.folder import explained


def check_writable(path: Path) -> None:
    """Before any model is paid for. A file that is there is left as it is."""
    existed = path.exists()
    write_file(path, b"", mode="ab")
    if not existed:
        path.unlink()


def write_file(path: Path, content: bytes, mode: str = "wb") -> None:
    with explained(f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(content)
