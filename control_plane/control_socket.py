"""The control protocol of `weir-dpdk`, whose other end is targets/dpdk/control/.

A request and its reply each have two big-endian 32-bit lengths, a JSON object, and binary data.
A request names its `command`. A refusal has an `error`.
"""

import json
import os
import socket
import struct
import threading
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from control_plane.drivers.interface import DriverError, TargetFullError, UnreachableError
from dfa_compiler.bundle import Buffer

PATIENCE_SECONDS = 60.0

_LENGTHS = struct.Struct(">2I")


class Reply(NamedTuple):
    fields: dict[str, Any]
    data: bytes


class Channel(Protocol):
    def call(self, command: str, *data: Buffer, **fields: Any) -> Reply: ...

    def close(self) -> None: ...


def _request(command: str, data: tuple[Buffer, ...], fields: dict[str, Any]) -> list[Buffer]:
    text = json.dumps({"command": command, **fields}).encode()
    return [_LENGTHS.pack(len(text), sum(map(len, data))) + text, *data]


class Script:
    """Collects the requests that set up a run on a capture."""

    def __init__(self) -> None:
        self.parts: list[Buffer] = []

    def call(self, command: str, *data: Buffer, **fields: Any) -> Reply:
        self.parts += _request(command, data, fields)
        return Reply({}, b"")

    def close(self) -> None:
        pass


class ControlSocket:
    """Connects when it is needed, so it also finds a process that was restarted."""

    def __init__(self, path: Path, peer: str, patience: float = PATIENCE_SECONDS) -> None:
        self._path, self._peer, self._patience = path, peer, patience
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def call(self, command: str, *data: Buffer, **fields: Any) -> Reply:
        with self._lock:
            try:
                reply = self._exchange(_request(command, data, fields))
            except OSError as error:
                self.close()
                cause = error.strerror or error
                raise UnreachableError(f"{self._peer} does not answer: {cause}") from None
        if "error" in reply.fields:
            kind = TargetFullError if reply.fields.get("full") else DriverError
            raise kind(reply.fields["error"])
        return reply

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    def _exchange(self, parts: list[Buffer]) -> Reply:
        connection = self._send_first(parts[0])
        for part in filter(len, parts[1:]):
            connection.sendall(part)
        with connection.makefile("rb") as stream:

            def read(size: int) -> bytes:
                if len(data := stream.read(size)) < size:
                    raise ConnectionError("it closed the connection")
                return data

            text_size, data_size = _LENGTHS.unpack(read(_LENGTHS.size))
            return Reply(json.loads(read(text_size)), read(data_size))

    def _send_first(self, part: Buffer) -> socket.socket:
        if self._socket is not None:
            try:
                self._socket.sendall(part)
                return self._socket
            except BrokenPipeError:
                self.close()
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(self._patience)
        # A socket's path has at most 107 bytes, and the folder's may be longer.
        folder = os.open(self._path.parent, os.O_PATH)
        try:
            self._socket.connect(f"/proc/self/fd/{folder}/{self._path.name}")
        finally:
            os.close(folder)
        self._socket.sendall(part)
        return self._socket
