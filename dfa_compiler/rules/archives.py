"""Rule sets as they are published: compressed, or in a tar archive. Nothing is written to disk."""

import bz2
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.rules import limits

_OPENERS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda packed: gzip.GzipFile(fileobj=packed),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}


def decompressed(source: SourceFile, read: Callable[[io.BufferedIOBase], bytes]) -> SourceFile:
    """`read` sets the bound."""
    for magic, opener in _OPENERS.items():
        if source.data.startswith(magic):
            try:
                return SourceFile(source.name, read(opener(io.BytesIO(source.data))))
            except EOFError:
                raise CompileError(f"{source.name}: is cut short") from None
            except (OSError, zlib.error, lzma.LZMAError) as error:
                raise CompileError(f"{source.name}: is damaged ({error})") from None
    return source


def members(archive: SourceFile, is_wanted: Callable[[str], bool]) -> list[SourceFile]:
    """The files of any depth whose names are wanted, as ARCHIVE/PATH."""
    try:
        return sorted(_members(archive, is_wanted), key=lambda member: member.name)
    except (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError) as error:
        raise CompileError(f"{archive.name}: the archive is damaged ({error})") from None


def _members(archive: SourceFile, is_wanted: Callable[[str], bool]) -> Iterator[SourceFile]:
    with tarfile.open(fileobj=io.BytesIO(archive.data), mode="r:") as tar:
        for count, member in enumerate(tar):
            if count == limits.ARCHIVE_MEMBERS:
                raise CompileError(f"{archive.name}: holds more than {count:,} files")
            path = PurePosixPath(member.name.lstrip("/"))
            # A link names a file that is read anyway, or one outside the archive.
            if member.isfile() and not member.issparse() and is_wanted(path.name):
                content = tar.extractfile(member)
                assert content is not None
                yield SourceFile(f"{archive.name}/{path}", content.read())
        # tarfile takes a missing or damaged header for the end.
        if archive.data[tar.offset : tar.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("its end is missing")
