"""Puts the P4Runtime service on its addresses."""

import errno
import os
import socket
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from control_plane.errors import CommandError
from control_plane.p4runtime.addresses import (
    MAX_MESSAGE_BYTES,
    Tls,
    check_address,
    grpc_target,
    socket_path,
)
from control_plane.p4runtime.service import MAX_STREAMS, Service
from control_plane.p4runtime.stubs import p4r_grpc
from control_plane.p4runtime.switch import Switch

_CALL_THREADS = 16
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Else a second Weir would share the port, and get half of the connections.
    ("grpc.so_reuseport", 0),
    # A primary whose machine has vanished must lose its place.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A controller may check on us as often as it likes.
    ("grpc.http2.max_ping_strikes", 0),
]


class Server:
    def __init__(self, server: grpc.Server, service: Service) -> None:
        self._server = server
        self._service = service

    def stop(self) -> None:
        self._server.stop(grace=None).wait()
        self._service.close()


def serve(
    switch: Switch,
    addresses: Iterable[str],
    tls: Tls | None = None,
    handlers: Sequence[grpc.GenericRpcHandler] = (),
) -> Server:
    """TLS is for the TCP addresses. The handlers' services are offered beside P4Runtime."""
    by_target = {grpc_target(address): address for address in addresses}
    for address in by_target.values():
        check_address(address, tls)
    threads = ThreadPoolExecutor(MAX_STREAMS + _CALL_THREADS, thread_name_prefix="p4runtime")
    server = grpc.server(threads, list(handlers), options=_OPTIONS)
    for address in by_target.values():
        _listen(server, address, tls)
    service = Service(switch)
    p4r_grpc.add_P4RuntimeServicer_to_server(service, server)  # type: ignore[arg-type]
    server.start()
    return Server(server, service)


def _listen(server: grpc.Server, address: str, tls: Tls | None) -> None:
    try:
        if path := socket_path(address):
            _check_free(path)
            # The socket must never be open to others, even for a moment.
            umask = os.umask(0o177)
            try:
                server.add_insecure_port(grpc_target(address))
            finally:
                os.umask(umask)
        elif tls:
            certificate, key, authority = tls.read()
            credentials = grpc.ssl_server_credentials([(key, certificate)], authority, True)
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        raise CommandError(
            f"{address}: P4Runtime cannot listen there: it is in use, forbidden, or not ours"
        ) from None


def _check_free(path: Path) -> None:
    """gRPC replaces any socket, even one that another server listens on."""
    if not path.parent.is_dir():
        raise CommandError(f"{path.parent}: no such folder for the P4Runtime socket")
    if not path.exists():
        return
    if not path.is_socket():
        raise CommandError(f"{path}: exists, and is not a socket")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(str(path)) != errno.ECONNREFUSED:
            raise CommandError(f"{path}: another server listens there")
