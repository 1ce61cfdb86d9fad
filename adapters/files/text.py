"""Bytes to text, a piece at a time: gzip, the encodings that people save in, and line endings."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO

from adapters.files.results import MAX_GZIP_RATIO, MAX_RECORD_CHARACTERS

_CHUNK = 1 << 16
_UNPACKED_AT_ANY_RATIO = 4_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_CONTAINERS = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2; unpack it, or use gzip",
    b"PAR1\x15": "a Parquet table; save it as CSV or JSON Lines",
    b"%PDF-": "a PDF; export the calls as JSON or CSV",
}
# A byte that is not UTF-8 arrives as a surrogate, and is read as Windows-1252.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}


class Text:
    """A window on a stream's text. A fault in the stream ends the text early and is kept in `fault`."""

    def __init__(self, stream: BinaryIO, max_bytes: int | None = None) -> None:
        self.line = 1
        self.fault: str | None = None
        self.is_abandoned = False
        self._pieces = _decoded(self._unpacked(stream, max_bytes))
        self._passed = 0
        self._reread = 0
        self._buffer = ""
        self._start = 0

    def peek(self, size: int) -> str:
        """The next `size` characters, or fewer at the end."""
        held = len(self._buffer) - self._start
        if held < size:
            pieces = [self._buffer[self._start :]]
            while held < size and (piece := next(self._pieces, None)) is not None:
                pieces.append(piece)
                held += len(piece)
            self._buffer, self._start = "".join(pieces), 0
        return self._buffer[self._start : self._start + size]

    def advance(self, size: int) -> None:
        """Pass characters that have been peeked at."""
        self.line += self._buffer.count("\n", self._start, self._start + size)
        self._start += size
        self._passed += size

    def skip(self, characters: str) -> str:
        """Pass a run of these characters, and return the end of the run."""
        passed = ""
        window = 64
        while ahead := self.peek(window):
            size = len(ahead) - len(ahead.lstrip(characters))
            self.advance(size)
            passed = passed[-256:] + ahead[:size]
            if size < len(ahead):
                break
            window = min(window * 4, _CHUNK)
        return passed

    def take_line(self, limit: int) -> str:
        """Pass the rest of the line, and return at most `limit` characters of it, with its line break."""
        kept: list[str] = []
        while self.peek(1):
            end = self._buffer.find("\n", self._start) + 1
            size = (end or len(self._buffer)) - self._start
            if limit > 0:
                kept.append(self.peek(min(size, limit)))
                limit -= size
            self.advance(size)
            if end:
                break
        return "".join(kept)

    def will_reread(self, size: int) -> None:
        """What follows a bad record's first line is read again. Left unbounded, that could be quadratic."""
        self._reread += size
        if self._reread > 2 * MAX_RECORD_CHARACTERS + 8 * self._passed:
            self.abandon("gave up: too many records run on without an end")

    def abandon(self, fault: str) -> None:
        """End the text here."""
        self.fault = fault
        self.is_abandoned = True
        self._pieces, self._buffer, self._start = iter(()), "", 0

    def _unpacked(self, stream: BinaryIO, max_bytes: int | None) -> Iterator[bytes]:
        packed = _WholeReads(stream.read)
        size = 0
        try:
            source = io.BufferedReader(packed, _CHUNK)
            is_gzip = source.peek(2).startswith(b"\x1f\x8b")
            read = gzip.GzipFile(fileobj=source).read1 if is_gzip else source.read1
            while chunk := read(_CHUNK):
                if size == 0 and (what := _other_container(chunk)):
                    self.fault = f"the file is {what}"
                    return
                size += len(chunk)
                if max_bytes is not None and size > max_bytes:
                    self.fault = f"the file holds more than {max_bytes:,} bytes once unpacked"
                    return
                if size > max(_UNPACKED_AT_ANY_RATIO, MAX_GZIP_RATIO * packed.size):
                    self.fault = f"the gzip data grows more than {MAX_GZIP_RATIO} times; unpack it first"
                    return
                yield chunk
        except EOFError:
            self.fault = "the gzip data is cut short here"
        except (gzip.BadGzipFile, zlib.error) as error:
            self.fault = f"the gzip data is damaged: {error}"
        except OSError as error:
            self.fault = f"reading failed: {error.strerror or error}"


class _WholeReads(io.RawIOBase):
    """Whole reads from a stream that may give short ones, so that one peek shows the magic bytes."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        filled = 0
        while filled < len(buffer) and (chunk := self._read(len(buffer) - filled)):
            buffer[filled : filled + len(chunk)] = chunk
            filled += len(chunk)
        self.size += filled
        return filled


def _other_container(start: bytes) -> str | None:
    if start[257:263] in (b"ustar\x00", b"ustar ") and b"\x00" in start[:257]:
        return "a tar archive; unpack it"
    return next((what for magic, what in _OTHER_CONTAINERS.items() if start.startswith(magic)), None)


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    chunk = b""
    while len(chunk) < 256 and (more := next(chunks, b"")):
        chunk += more
    encoding = _encoding(chunk[:256])
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if encoding == "utf-8" else "replace")
    lines = io.IncrementalNewlineDecoder(decoder, translate=True)
    while True:
        piece = lines.decode(chunk, final=not chunk).replace("\x00", "")
        if not piece.isascii():
            # Files joined end to end have a byte-order mark at each seam.
            piece = piece.replace("\ufeff", "")
            if _STRAY_BYTE.search(piece):
                piece = piece.translate(_WINDOWS_1252)
        yield piece
        if not chunk:
            return
        chunk = next(chunks, b"")


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) // 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"
