"""Where P4Runtime listens: a path, `unix:PATH` or `HOST:PORT`. Checking one imports no gRPC."""

import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from control_plane.errors import CommandError, UsageError

if TYPE_CHECKING:
    import grpc

MAX_MESSAGE_BYTES = 256 * 1024 * 1024

_MAX_SOCKET_PATH = 107
_TCP = re.compile(
    r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<host>[\w.-]+)):(?P<port>[0-9]{1,5})", re.ASCII
)
# gRPC would take these hosts for its own schemes.
_SCHEMES = ("unix-abstract", "vsock", "external")


@dataclass(frozen=True)
class Tls:
    """PEM files: this end's certificate and key, and the authority that signed the other's."""

    certificate: Path
    key: Path
    client_ca: Path

    def read(self) -> tuple[bytes, bytes, bytes]:
        """Checks them too, since gRPC would not say which is at fault."""
        import ssl

        try:
            contents = self.certificate.read_bytes(), self.key.read_bytes()
            authority = self.client_ca.read_bytes()
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}") from None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.certificate, self.key, password="")
        except ssl.SSLError:
            raise CommandError(
                f"{self.certificate} and {self.key} are not a certificate and its unencrypted key"
            ) from None
        try:
            context.load_verify_locations(self.client_ca)
        except ssl.SSLError:
            raise CommandError(f"{self.client_ca}: holds no certificate in PEM") from None
        return *contents, authority


def socket_path(address: str) -> Path | None:
    """None for TCP."""
    if address.startswith("unix:"):
        return Path(address.removeprefix("unix:").removeprefix("//")).absolute()
    return Path(address).absolute() if "/" in address or address.endswith(".sock") else None


def grpc_target(address: str) -> str:
    path = socket_path(address)
    return f"unix:{quote(os.fsencode(path))}" if path else address


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_address(address: str, tls: Tls | None) -> None:
    if path := socket_path(address):
        if len(os.fsencode(path)) > _MAX_SOCKET_PATH:
            raise UsageError(f"{path}: a socket's path has at most {_MAX_SOCKET_PATH} bytes")
        return
    parts = _TCP.fullmatch(address)
    if parts is None or not 0 < int(parts["port"]) < 65536 or parts["host"] in _SCHEMES:
        raise UsageError(f"{address}: a P4Runtime address is HOST:PORT, [IPV6]:PORT or unix:PATH")
    if tls:
        tls.read()
    elif not _is_loopback(parts["v6"] or parts["host"]):
        raise UsageError(f"{address}: P4Runtime beyond loopback needs TLS with client certificates")


def open_channel(address: str, tls: Tls | None = None) -> "grpc.Channel":
    import grpc

    check_address(address, tls)
    options = [
        ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
        # The errors of a batch come as metadata.
        ("grpc.max_metadata_size", MAX_MESSAGE_BYTES),
        ("grpc.absolute_max_metadata_size", MAX_MESSAGE_BYTES),
        ("grpc.enable_http_proxy", 0),
        # Else a new channel would sit out the delay after another's failure to connect.
        ("grpc.use_local_subchannel_pool", 1),
    ]
    if tls is None or socket_path(address):
        return grpc.insecure_channel(grpc_target(address), options)
    certificate, key, authority = tls.read()
    credentials = grpc.ssl_channel_credentials(authority, key, certificate)
    return grpc.secure_channel(address, credentials, options)
