"""One running Weir with a packet socket at the far end of each port."""

import contextlib
import socket
import struct
from pathlib import Path

from control_plane.drivers.interface import Change, Operation
from control_plane.p4_entries import TableEntry
from control_plane.p4runtime.client import Client
from p4src import constants
from tests.functional.packets import datagram
from tests.live.instance import has_data
from tests.live.network import SOL_PACKET, wait_until

RULES = Path(__file__).with_name("functional.rules")
PORTS = "a", "b", "c"
CLIENT_PORT, SERVER_PORT, THIRD_PORT = range(3)

_MARKER = bytes(datagram(b"the marker", "203.0.113.1", "203.0.113.2", dport=9))
_MARKER_SID = 99
_MOST_TRIPS_TO_THE_HOST = 4
_PACKET_AUXDATA, _TP_STATUS_VLAN_VALID = 8, 0x10
_AUXDATA = struct.Struct("I12xHH")


def _receive(end):
    """Linux hands over a frame's first VLAN tag apart from it."""
    frame, ((_, _, details),), *_ = end.recvmsg(65536, socket.CMSG_SPACE(_AUXDATA.size))
    status, tag, tag_type = _AUXDATA.unpack(details)
    if status & _TP_STATUS_VLAN_VALID:
        return frame[:12] + struct.pack(">HH", tag_type, tag) + frame[12:]
    return frame


class Bench:
    def __init__(self, site, network, target):
        self.site, self.middle = site, network.namespace()
        ends = [network.attach(self.middle, port) for port in PORTS]
        self.sockets = [end.packet_socket() for end in ends]
        for end in self.sockets:
            end.setsockopt(SOL_PACKET, _PACKET_AUXDATA, 1)
        ports = [word for port in PORTS for word in ("-i", port)]
        self.weir = site.start(self.middle, "--target", target, *ports, "--ips", "-S", RULES)
        self.client = site.enter_context(Client(self.weir.status()["p4runtime"][0]))
        self._undo = contextlib.ExitStack()
        self._markers = self._old_markers = 0

    def reset(self):
        self._undo.close()
        self._old_markers = self._markers

    def send(self, *frames, port=CLIENT_PORT):
        """Returns the frames that left by each port, once nothing more can follow."""
        for frame in frames:
            self.sockets[port].send(bytes(frame))
        # A marker visits the host, and no queue on that way lets it overtake.
        arrived = {each: [] for each in range(len(PORTS))}
        entry = SERVER_PORT if port == SERVER_PORT else CLIENT_PORT
        for _ in range(_MOST_TRIPS_TO_THE_HOST):
            self.sockets[entry].send(_MARKER)
            self._markers += 1
            arrived[1 - entry] += iter(lambda: _receive(self.sockets[1 - entry]), _MARKER)
        for number, end in enumerate(self.sockets):
            while has_data(end):
                arrived[number].append(_receive(end))
        return {number: found for number, found in arrived.items() if found}

    def passes(self, *frames, port=CLIENT_PORT):
        """All must cross the wire unchanged, or else none may leave."""
        arrived = self.send(*frames, port=port)
        assert arrived in ({}, {1 - port: list(map(bytes, frames))})
        return bool(arrived)

    def alerts(self):
        """Those of this test so far."""
        wait_until(lambda: self.weir.sids().count(_MARKER_SID) == self._markers, "the alerts")
        found, markers = [], 0
        for each in self.weir.alerts():
            if each["alert"]["signature_id"] == _MARKER_SID:
                markers += 1
            elif markers >= self._old_markers:
                found.append(each)
        return found

    def sids(self):
        return [each["alert"]["signature_id"] for each in self.alerts()]

    def counts(self, counter):
        names = constants.names(counter.removesuffix("s").upper())
        return {names[i]: count.packets for i, count in enumerate(self.client.counts(counter))}

    def write(self, operation, entry):
        # A client that has written keeps `weir policy apply` out until it closes.
        with Client(self.client.address) as client:
            client.write([Change(operation, entry)])

    def insert(self, table, match, action, priority=0, **parameters):
        """For the rest of the test."""
        entry = TableEntry(table, match, action, parameters, priority)
        self.write(Operation.INSERT, entry)
        self._undo.callback(self.write, Operation.DELETE, entry)

    def apply_policy(self, text):
        """For the rest of the test."""
        self._undo.callback(self._apply, "{}")
        return self._apply(text)

    def reload(self, text):
        """Adds rules for the rest of the test."""
        self._undo.callback(self.weir.command, "reload", "-S", RULES)
        self.weir.command("reload", "-S", RULES, "-S", self.site.write("more.rules", text))

    def _apply(self, text):
        return self.weir.command("policy", "apply", self.site.write("policy.yaml", text)).stdout
