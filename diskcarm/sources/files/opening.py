"""A file's bytes and text, unpacked, and readable more than once."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from diskcarm.errors import InputError, listed
from diskcarm.limits import MAX_CELL_BYTES
from diskcarm.options.settings import FileSettings
from diskcarm.sources.files.names import STDIN, unpacked_name

CHUNK_CHARACTERS = 2**22
MAX_LINE = MAX_CELL_BYTES + 2**20
UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda packed: io.BufferedReader(pa.CompressedInputStream(packed, "zstd")),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException

_copies: dict[object, IO[bytes]] = {}
"""A pipe can be read only once, so its bytes are kept in a nameless file until we exit."""


class DataFile:
    """A file that is being read, with its options and the notes for the user that reading makes."""

    def __init__(
        self, path: str | Path, reading: FileSettings, scratch: Path | None = None
    ) -> None:
        self.path, self.reading, self.scratch = Path(path), reading, scratch
        self.description = "standard input" if str(path) == STDIN else repr(str(path))
        self.suffix = unpacked_name(path).suffix.lower()
        self.notes: list[str] = []
        self.skips = Counter[str]()
        """The lines of each kind that the batches left out."""
        self.is_zip = self.path.suffix.lower() == ".zip"
        if str(path) == STDIN:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("nothing is piped to standard input; give a file's name")
            self.path = _copy_of(sys.stdin, sys.stdin.buffer, scratch)
        elif self.path.is_dir() or not os.path.lexists(path):
            raise InputError(f"no data file {self.description}; check the path")
        elif self.path.is_fifo():
            status = self.path.stat()
            pipe = status.st_dev, status.st_ino
            with ExitStack() as stack:
                stream = _copies.get(pipe) or stack.enter_context(self.path.open("rb"))
                self.path = _copy_of(pipe, stream, scratch)

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
                stream.seek(0)  # /dev/fd may share its offset with an earlier reading
                start = stream.read(10)
                stream.seek(0)
                if self.is_zip:
                    stream = stack.enter_context(self._member(zipfile.ZipFile(stream)))
                for magic, unpack in UNPACKERS.items():
                    if start.startswith(magic):
                        stream = stack.enter_context(unpack(stream))
                yield stream
        except DAMAGE as error:
            if getattr(error, "errno", None) or isinstance(error, NotImplementedError):
                raise InputError(f"cannot read {self.description}: {error}") from error
            raise self.damaged(error) from error

    def damaged(self, cause: object) -> InputError:
        reason = str(cause).partition("\n")[0].rstrip(".")
        return InputError(
            f"{self.description} is cut short, damaged or of another format ({reason});"
            " get or save it again, or give --format"
        )

    def _member(self, archive: zipfile.ZipFile) -> IO[bytes]:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not Path(name).name.startswith(".")]
        if len(names) != 1:
            held = listed(names) or "no file"
            raise InputError(f"{self.description} holds {held}; unpack it and name one file")
        self.suffix = Path(names[0]).suffix.lower()
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # encrypted, or packed by a method that Python lacks
            raise InputError(f"cannot unpack {self.description}; unpack it first") from error

    def chunks(self, characters: int | None = None) -> Iterator[str]:
        """The text, in runs of whole lines that each end in a line feed.

        Lines under --skip-rows are left blank, so that the others keep their numbers.
        """
        to_skip, footer, held = self.reading.skip_rows, self.reading.skip_footer, ""
        for chunk in self._decoded(characters or CHUNK_CHARACTERS):
            if to_skip:
                *above, chunk = chunk.split("\n", to_skip)
                chunk, to_skip = "\n" * len(above) + chunk, to_skip - len(above)
            if footer:  # any chunk may be the last
                chunk = held + chunk
                table, *below = ("\n" + chunk.rstrip(",;|\t \n")).rsplit("\n", footer)
                end = len(table) if len(below) == footer else 0
                chunk, held = chunk[:end], chunk[end:]
            if chunk:
                yield chunk

    def _decoded(self, characters: int) -> Iterator[str]:
        encoding = self.reading.encoding
        with self.unpacked() as stream, io.TextIOWrapper(stream, encoding) as text:
            try:
                chunk = text.read(characters)
                if "\0" in chunk[:4]:
                    raise UnicodeError
                while chunk:
                    if len(rest := text.readline(MAX_LINE)) == MAX_LINE:
                        raise InputError(
                            f"{self.description} has a line of over {MAX_CELL_BYTES >> 20} MB,"
                            " which is the limit; write one record a line"
                        )
                    is_last = len(chunk) < characters or not rest.endswith("\n")
                    # Files that were joined each bring their byte order mark.
                    chunk = (chunk + rest).removeprefix("\ufeff").replace("\n\ufeff", "\n")
                    yield chunk.rstrip("\x1a\n") + "\n" if is_last else chunk
                    chunk = text.read(characters)
            except UnicodeError as error:
                raise InputError(
                    f"{self.description} is not {encoding.upper()} text; name its encoding"
                    " with --encoding, such as cp1252, latin-1 or utf-16"
                ) from error

    def lines(self, comments: tuple[str, ...] = ()) -> Iterator[tuple[int, str]]:
        """The lines that are not blank or comments, trimmed, each with its number from 1."""
        lines = (line for chunk in self.chunks(2**16) for line in chunk[:-1].split("\n"))
        for number, line in enumerate(map(str.strip, lines), 1):
            if line.startswith(comments):
                self.skips["comment line"] += 1
            elif line:
                yield number, line

    def padded(self, cells: list[str], width: int) -> list[str]:
        return cells + [""] * (width - len(cells)) if self.reading.format == "ragged" else cells

    def at(self, line: int) -> str:
        return f"line {line} of {self.description}"


def _copy_of(pipe: object, stream: IO[bytes], scratch: Path | None) -> Path:
    if pipe not in _copies:
        copy = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.flush()
        _copies[pipe] = copy
    return Path(f"/dev/fd/{_copies[pipe].fileno()}")
