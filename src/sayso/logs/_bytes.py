"""Open a log as UTF-8 bytes, however it was compressed or encoded."""

from __future__ import annotations

import codecs
import io
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sayso.logs._errors import LogError

# A compressed log may grow to the larger of these two. Real ones grow 5 to 20 times.
MAX_UNPACKED_BYTES = 256 << 20
MAX_UNPACKED_RATIO = 200

_BUFFER = 1 << 16
_ZSTD, _GZIP, _ZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b", b"PK\x03\x04"


@contextmanager
def open_log(path: str) -> Iterator[io.BufferedReader]:
    """The log's bytes. A fault while they are opened or read becomes a `LogError`."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            os.scandir(path).close()
            raise LogError(path, "it is a folder, not a file")
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
            raise LogError(path, "it is not a regular file; save the log to a file first")
        with open(path, "rb", buffering=_BUFFER) as file:
            assert isinstance(file, io.BufferedReader)
            yield as_utf8(_unpacked(file, path, status.st_size))
    except OSError as error:
        raise LogError(path, f"cannot read it: {error.strerror or error}") from None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size] = rest[:size]
        self._rest = rest[size:]
        return size


def _unpacked(file: io.BufferedReader, path: str, size: int) -> io.BufferedReader:
    head = file.peek(4)
    read: Callable[[int], bytes]
    faults: tuple[type[Exception], ...]
    if head.startswith(_ZSTD):
        import zstandard

        read = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read
        faults = (zstandard.ZstdError,)
    elif head.startswith(_GZIP):
        import gzip
        import zlib

        read = gzip.GzipFile(fileobj=file).read
        faults = (EOFError, zlib.error, gzip.BadGzipFile)
    elif head.startswith(_ZIP):
        raise LogError(path, "it is a zip archive; unpack it and pass the folder")
    else:
        return file

    def chunks() -> Iterator[bytes]:
        limit = max(MAX_UNPACKED_BYTES, size * MAX_UNPACKED_RATIO)
        total = 0
        try:
            while chunk := read(_BUFFER):
                total += len(chunk)
                if total > limit:
                    raise LogError(path, f"it unpacks to more than the limit of {limit >> 20} MB; unpack it first")
                yield chunk
        except faults as error:
            raise LogError(path, f"its compressed data is damaged ({error})") from None
        if not total:
            raise LogError(path, "its compressed data is empty or cut short")

    return io.BufferedReader(_Chunks(chunks()), _BUFFER)


def as_utf8(stream: io.BufferedReader) -> io.BufferedReader:
    """A stream of JSON in UTF-8, which msgspec parses directly."""
    encoding = json.detect_encoding(head := stream.peek(4))
    if encoding == "utf-8-sig":
        stream.read(len(codecs.BOM_UTF8))
    # A crash or a rotation can leave zeros at the start of a log. They are not UTF-32.
    if encoding.startswith("utf-8") or head.startswith(bytes(4)):
        return stream
    texts = codecs.iterdecode(iter(lambda: stream.read(_BUFFER), b""), encoding, "replace")
    return io.BufferedReader(_Chunks(map(str.encode, texts)), _BUFFER)
