"""The file that `weir compile` writes. docs/command.md gives its format.

A bundle's recipe can be read by every later release. Its compiled parts mean something only to
the compiler that made them, so they can change shape without a new format.
"""

import functools
import hashlib
import json
import mmap
import operator
import os
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dfa_compiler.model import CompileError, Rule, SourceFile
from dfa_compiler.profile import NO_PROFILE, Profile
from dfa_compiler.record import record

if TYPE_CHECKING:
    from dfa_compiler.host.catalog import RuleSummary

FORMAT = 1

# At both ends, so that a bundle with one damaged end is still not mistaken for rules.
_MAGIC = b"\x89WEIR\r\n\x1a"
_HEADER = struct.Struct("<8sII")  # Magic, format, the manifest's size.
_TRAILER = struct.Struct("<I8s")  # The CRC-32 of all before it, magic.
_ADDRESS_BITS = {4: 32, 6: 128}

Buffer = bytes | memoryview
GroupRow = tuple[int, int, int, int]
"""IP version, address, prefix length, and the groups' bits."""


@record
class Recipe:
    """All that the compiler is given."""

    sources: Sequence[SourceFile]
    variables: Mapping[str, str]
    profile: Profile = NO_PROFILE


@dataclass(frozen=True)
class CompiledRules:
    """All that a target is given."""

    total: int
    loaded: int
    nic_tables: Buffer
    host_database: Buffer
    source_groups: Sequence[GroupRow]
    destination_groups: Sequence[GroupRow]

    def catalog(self) -> "list[RuleSummary]":
        """The loaded rules, read back from the host database."""
        from dfa_compiler.host.catalog import read_catalog

        try:
            return read_catalog(self.host_database)
        except (ValueError, struct.error):
            raise CompileError("the bundle's rules are damaged; compile it again") from None


def compile_rules(rules: list[Rule], total: int, profile: Profile = NO_PROFILE) -> CompiledRules:
    # Imported here because a run from a bundle needs neither.
    from dfa_compiler.host import build_host_database
    from dfa_compiler.nic import build_nic_tables

    nic = build_nic_tables(rules, profile=profile)
    source, destination = (
        [(prefix.version, prefix.address, prefix.length, prefix.groups) for prefix in prefixes]
        for prefixes in (nic.source_groups, nic.destination_groups)
    )
    host_database = build_host_database(rules)
    return CompiledRules(total, len(rules), nic.image, host_database, source, destination)


@functools.cache
def compiler_fingerprint() -> str:
    """Changes with any file of this package, so there is no version number to forget."""
    package = Path(__file__).parent
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        # A wheel has all the others.
        for name in sorted(set(names) - {"meson.build"}):
            digest.update(os.fsencode(name))
            digest.update(hashlib.sha256(Path(folder, name).read_bytes()).digest())
    return digest.hexdigest()


def encode_bundle(recipe: Recipe, rules: CompiledRules) -> Iterator[Buffer]:
    """The file's contents, in pieces."""
    sections: dict[str, Buffer] = {
        "sources": zlib.compress(b"".join(source.data for source in recipe.sources), level=1),
        "nic_tables": rules.nic_tables,
        "host_database": rules.host_database,
        "groups": json.dumps([rules.source_groups, rules.destination_groups]).encode(),
    }
    if recipe.profile is not NO_PROFILE:
        counts = {text.hex(): count for text, count in sorted(recipe.profile.counts.items())}
        sections["profile"] = json.dumps({"bytes": recipe.profile.size, "counts": counts}).encode()
    manifest = {
        "compiler": compiler_fingerprint(),
        "variables": dict(recipe.variables),
        "sources": [[source.name, len(source.data)] for source in recipe.sources],
        "sections": [[name, len(data)] for name, data in sections.items()],
        "total": rules.total,
        "loaded": rules.loaded,
    }
    text = json.dumps(manifest).encode()
    checksum = 0
    for piece in (_HEADER.pack(_MAGIC, FORMAT, len(text)), text, *sections.values()):
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield _TRAILER.pack(checksum, _MAGIC)


def is_bundle(path: Path) -> bool:
    """Whether the file is a bundle or what is left of one. A pipe is left unread."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(len(_MAGIC))
        file.seek(max(0, path.stat().st_size - len(_MAGIC)))
        return bool(head) and (_MAGIC.startswith(head) or file.read() == _MAGIC)


def _split(data: memoryview, sizes: list[Any]) -> Iterator[tuple[str, memoryview]]:
    """Cuts `data` by a list of [name, size], which must account for all of it."""
    start = 0
    for name, size in sizes:
        if not isinstance(name, str) or size < 0:
            raise ValueError
        yield name, data[start : start + size]
        start += size
    if start != len(data):
        raise ValueError


def _group_rows(rows: list[Any]) -> list[GroupRow]:
    for version, address, length, groups in rows:
        width = _ADDRESS_BITS[version]
        # A shift also refuses what is negative, or no integer.
        if address >> width or length >> 8 or length > width or groups >> 32:
            raise ValueError
    return list(map(tuple, rows))


def _contents(path: Path) -> memoryview:
    """Mapped, because a copy takes longer than the checksum."""
    with path.open("rb") as file:
        try:
            flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
            return memoryview(mmap.mmap(file.fileno(), 0, flags, mmap.PROT_READ))
        except (OSError, ValueError):
            return memoryview(file.read())


_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError, zlib.error)


class Bundle:
    """A bundle that has passed its checks. Its parts are unpacked when asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = _contents(path)
        manifest_size = self._check_envelope(data)
        body = data[_HEADER.size : -_TRAILER.size]
        try:
            self._manifest = json.loads(bytes(body[:manifest_size]))
            self._sections = dict(_split(body[manifest_size:], self._manifest["sections"]))
            self.variables = {
                name: str(value) for name, value in self._manifest["variables"].items()
            }
            self.is_current: bool = self._manifest["compiler"] == compiler_fingerprint()
        except _MALFORMED:
            raise self._damaged("its manifest makes no sense") from None

    def sources(self) -> list[SourceFile]:
        try:
            text = memoryview(zlib.decompress(self._sections["sources"]))
            files = _split(text, self._manifest["sources"])
            return [SourceFile(name, bytes(data)) for name, data in files]
        except _MALFORMED:
            raise self._damaged("its rule files cannot be unpacked") from None

    def profile(self) -> Profile:
        if "profile" not in self._sections:
            return NO_PROFILE
        try:
            stored = json.loads(bytes(self._sections["profile"]))
            counts = {bytes.fromhex(text): count for text, count in stored["counts"].items()}
            if not all(
                isinstance(it, int) and 0 < it < 1 << 64
                for it in (stored["bytes"], *counts.values())
            ):
                raise ValueError
            return Profile(stored["bytes"], counts)
        except _MALFORMED:
            raise self._damaged("its profile cannot be unpacked") from None

    def compiled(self) -> CompiledRules:
        """Only for a bundle that `is_current`."""
        try:
            source, destination = json.loads(bytes(self._sections["groups"]))
            return CompiledRules(
                operator.index(self._manifest["total"]),
                operator.index(self._manifest["loaded"]),
                self._sections["nic_tables"],
                self._sections["host_database"],
                _group_rows(source),
                _group_rows(destination),
            )
        except _MALFORMED:
            raise self._damaged("its tables cannot be unpacked") from None

    def _check_envelope(self, data: memoryview) -> int:
        """Returns the size of the manifest."""
        if len(data) < _HEADER.size + _TRAILER.size:
            raise self._damaged("it is cut short")
        magic, version, manifest_size = _HEADER.unpack_from(data)
        if magic == _MAGIC and version > FORMAT:
            raise CompileError(
                f"{self.path}: the bundle is from a newer Weir, or damaged: it claims format "
                f"{version}, and this release reads format {FORMAT}"
            )
        checksum, end_magic = _TRAILER.unpack(data[-_TRAILER.size :])
        if end_magic != _MAGIC:
            raise self._damaged("its end is missing")
        if checksum != zlib.crc32(data[: -_TRAILER.size]):
            raise self._damaged("its checksum is wrong")
        return int(manifest_size)

    def _damaged(self, cause: str) -> CompileError:
        return CompileError(f"{self.path}: the bundle is damaged ({cause}); compile it again")
