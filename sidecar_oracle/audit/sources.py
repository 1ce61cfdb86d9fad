"""From the paths on a command line to the calls in them."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeVar

from adapters.files import FileCall, Problem, read_calls

STDIN = Path("-")

_CALL_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_DOUBTFUL_SUFFIXES = ("", ".txt", ".log")
_UNRELATED_FOLDERS = ("__MACOSX", "__pycache__", "node_modules")

_Item = TypeVar("_Item")


def find_files(paths: Iterable[Path | str]) -> list[Path | Problem]:
    """Each file once, and a `Problem` for a folder with no calls. A file named outright is always kept."""
    found: dict[object, Path | Problem] = {}
    for path in map(Path, paths):
        for item in _in_folder(path) if path != STDIN and os.path.isdir(path) else [path]:  # noqa: PTH112
            found.setdefault(os.path.realpath(item) if isinstance(item, Path) else item, item)
    return list(found.values())


def read_files(files: Iterable[Path | Problem]) -> Iterator[FileCall | Problem]:
    """The calls in what `find_files` found."""
    return read_each(files, read_calls, lambda size: None)


def read_each(
    files: Iterable[Path | Problem],
    read: Callable[[BinaryIO, str], Iterator[_Item | Problem]],
    on_read: Callable[[int], None],
) -> Iterator[_Item | Problem]:
    """`on_read` is told how many more bytes have been read."""
    for file in files:
        if isinstance(file, Problem):
            yield file
            continue
        name = "standard input" if file == STDIN else os.fsencode(file).decode(errors="replace")
        try:
            opened = _open(file)
        except OSError as error:
            yield Problem(name, None, cause_of(error))
            continue
        with opened as stream:
            told = 0
            for item in read(stream, name):
                if stream.seekable() and (position := stream.tell()) > told:
                    on_read(position - told)
                    told = position
                yield item


def total_size(files: Iterable[Path | Problem]) -> int | None:
    """None if a pipe or a missing file is among them."""
    paths = [file for file in files if isinstance(file, Path)]
    try:
        is_known = all(path != STDIN and path.is_file() for path in paths)
        return sum(path.stat().st_size for path in paths) if is_known else None
    except OSError:
        return None


def _open(file: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if file == STDIN else file.open("rb")


def _in_folder(folder: Path) -> list[Path | Problem]:
    found: list[Path | Problem] = []

    def note(error: OSError) -> None:
        found.append(Problem(str(error.filename), None, cause_of(error)))

    for parent, folders, names in os.walk(folder, onerror=note):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _UNRELATED_FOLDERS)
        for name in sorted(names):
            try:
                if _may_hold_calls(path := Path(parent, name)):
                    found.append(path)
            except OSError as error:
                note(error)
    return found or [
        Problem(str(folder), None, f"the folder has no files of calls ({', '.join(_CALL_SUFFIXES)})")
    ]


def _may_hold_calls(path: Path) -> bool:
    if path.name.startswith((".", "~$")) or not path.is_file():
        return False
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _DOUBTFUL_SUFFIXES and not suffix[1:].isdigit():
        return suffix in _CALL_SUFFIXES
    with path.open("rb") as stream:
        return any(isinstance(item, FileCall) for item in islice(read_calls(stream, path.name), 10))


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
