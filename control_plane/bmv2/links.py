"""Veth pairs that suit bmv2."""

import ctypes
import fcntl
import json
import socket
import struct
import subprocess
from typing import Any

from control_plane.errors import CommandError

_SIOCETHTOOL = 0x8946
_SET_OFFLOADS = {"tx": 0x17, "tso": 0x1F, "gso": 0x24, "gro": 0x2C}


def ip(*arguments: str) -> str:
    done = subprocess.run(["ip", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise CommandError(f"ip {' '.join(arguments)}: {done.stderr.strip()}")
    return done.stdout


def interfaces() -> dict[str, dict[str, Any]]:
    """As `ip address` describes them."""
    return {each["ifname"]: each for each in json.loads(ip("-json", "address"))}


def turn_off_offloads(name: str) -> None:
    """bmv2 neither cuts frames nor fills in checksums, and libpcap then buffers more frames."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for command in _SET_OFFLOADS.values():
            setting = (ctypes.c_uint32 * 2)(command, 0)
            request = struct.pack("16sP16x", name.encode(), ctypes.addressof(setting))
            fcntl.ioctl(handle, _SIOCETHTOOL, request)


def add_pair(name: str, peer: str, mtu: int) -> None:
    """The kernel sends nothing of its own on it."""
    size = "mtu", str(mtu)
    ip("link", "add", "name", name, *size, "type", "veth", "peer", "name", peer, *size)
    for end in name, peer:
        turn_off_offloads(end)
        ip("link", "set", "dev", end, "addrgenmode", "none", "arp", "off")
        ip("link", "set", "dev", end, "up")


def remove_pair(name: str) -> None:
    if name in interfaces():
        ip("link", "delete", "dev", name)
