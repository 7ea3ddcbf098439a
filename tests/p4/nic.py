"""weir.p4 with a mock extern, and the frames and entries that its tests share."""

import ctypes
import ipaddress
import struct

from control_plane.p4_entries import Exact, Lpm, TableEntry
from p4src import constants
from p4src.compile import WEIR
from tests.p4.harness import HeaderFormat, Pipeline, compiled

_PROGRAM, _INTERFACE = compiled(WEIR)

C = constants
HOST_HEADER = HeaderFormat(_PROGRAM, "host_t")
IN_PORT, OUT_PORT = 0, 1


def _c_struct(header_type):
    widths = HeaderFormat(_PROGRAM, header_type).widths
    members = [(name, getattr(ctypes, f"c_uint{width}")) for name, width in widths.items()]
    return type(header_type, (ctypes.Structure,), {"_fields_": members})


Request, Result = _c_struct("dpi_request_t"), _c_struct("dpi_result_t")


def configure(enforce=1, generation=0):
    parameters = {"enforce": enforce, "generation": generation}
    return TableEntry("settings", {}, "configure", parameters, is_default=True)


def forward(ingress_port, port):
    return TableEntry("forward", {"ingress_port": Exact(ingress_port)}, "send", {"port": port})


def prefix(text):
    network = ipaddress.ip_network(text)
    return Lpm(int(network.network_address), network.prefixlen)


def mapped(address):
    """An address as the ternary tables see it."""
    address = ipaddress.ip_address(address)
    return int(address) | (0xFFFF << 32 if address.version == 4 else 0)


def udp_frame(source="192.0.2.1", destination="198.51.100.2", ports=(1000, 53)):
    """Much faster than scapy. The checksums are 0, as the P4 program reads none."""
    addresses = ipaddress.ip_address(source).packed + ipaddress.ip_address(destination).packed
    if len(addresses) == 8:
        ip = struct.pack(">HBBHIBBH", 0x0800, 0x45, 0, 32, 0, 64, C.PROTOCOL_UDP, 0)
    else:
        ip = struct.pack(">HIHBB", 0x86DD, 6 << 28, 12, C.PROTOCOL_UDP, 64)
    return bytes(range(12)) + ip + addresses + struct.pack(">4H", *ports, 12, 0) + b"data"


class Nic(Pipeline):
    """Starts inline, forwarding from IN_PORT to OUT_PORT."""

    def __init__(self, executable):
        super().__init__(executable, _INTERFACE)
        self.load(configure(), forward(IN_PORT, OUT_PORT))

    def send(self, frame, port=IN_PORT, **result):
        """Keywords set the extern's result. The run gains the `request` and `host` that it got."""
        run = self.run(frame, port, bytes(Result(**result)))
        run.request = Request.from_buffer_copy(run.extern[0]) if run.extern else None
        run.host = HOST_HEADER.unpack(run.extern[1]) if run.extern else None
        return run

    def outcomes(self):
        """The counter's cells that are not 0."""
        cells = {index: self.counter("outcomes", index) for index in range(C.OUTCOME_COUNT)}
        return {index: count for index, count in cells.items() if count}
