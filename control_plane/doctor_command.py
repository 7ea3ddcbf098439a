"""`weir doctor`. It only looks, and changes nothing."""

import enum
import fcntl
import os
import re
import shutil
import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from control_plane import dpdk_target
from control_plane.bmv2 import programs as bmv2
from control_plane.errors import FAILURE, CommandError
from control_plane.libraries import check_drivers, linked_libraries
from control_plane.live.target import is_dpdk_device
from control_plane.terminal import counted, show

_NET_CAPABILITIES = 1 << 12 | 1 << 13  # CAP_NET_ADMIN and CAP_NET_RAW.
_GET_FLAGS, _GET_ADDRESS, _GET_MTU = 0x8913, 0x8915, 0x8921  # From linux/sockios.h.
_IS_UP = 1


class State(enum.StrEnum):
    OK = "ok"
    ABSENT = "absent"
    """Only some uses need it."""
    WARNING = "warning"
    FAULT = "FAULT"


Findings = Iterator[tuple[State, str]]


def doctor(ports: Sequence[str]) -> int:
    checks: dict[str, Callable[[], Findings]] = {
        "Libraries": _libraries,
        "CPU": lambda: cpu(_kernel_field("cpuinfo", "flags").split(), os.uname().machine),
        "Huge pages": _huge_pages,
        "Ports": lambda: _ports(ports),
        "p4c": _p4c,
        "bmv2": _bmv2,
        "Agilio SDK": _sdk,
    }
    faults = 0
    for subject, check in checks.items():
        for state, finding in check():
            show(f"{subject:<11} {state:<8} {finding}")
            faults += state is State.FAULT
    show("")
    show(f"Found {counted(faults, 'fault')}." if faults else "Found no fault.")
    return FAILURE if faults else 0


def _kernel_field(file: str, name: str) -> str:
    found = re.search(rf"^{name}\s*:(.*)", Path("/proc", file).read_text(), re.MULTILINE)
    return found[1].strip() if found else ""


def _libraries() -> Findings:
    try:
        program = dpdk_target.find_program()
    except CommandError as error:
        yield State.FAULT, str(error)
    else:
        yield State.OK, f"{program} finds all {len(linked_libraries(program))} that it needs"


def cpu(flags: Sequence[str], machine: str) -> Findings:
    cores = counted(len(os.sched_getaffinity(0)), "core")
    if machine != "x86_64":
        yield State.OK, f"{machine}, {cores}"
    elif missing := [flag for flag in ("ssse3", "sse4_2") if flag not in flags]:
        yield State.FAULT, f"DPDK needs {' and '.join(missing)}; a virtual machine may hide them"
    elif "avx2" not in flags:
        yield State.WARNING, f"{machine}, {cores}; scans are slower without avx2"
    else:
        yield State.OK, f"{machine} with avx2, {cores}"


def _huge_pages() -> Findings:
    if free := int(_kernel_field("meminfo", "HugePages_Free") or 0):
        yield State.OK, f"{free:,} of {_kernel_field('meminfo', 'Hugepagesize')} are free"
    else:
        yield State.ABSENT, "none is reserved and free; only --eal=--in-memory and its kin need any"
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if not setting.exists() or "[never]" in setting.read_text():
        yield State.WARNING, f"transparent ones are off, which slows large rule sets; see {setting}"


def _ports(ports: Sequence[str]) -> Findings:
    interfaces = [name for _, name in socket.if_nameindex()]
    if not ports:
        yield State.OK, f"{', '.join(interfaces)}; -i PORT checks one"
    if int(_kernel_field("self/status", "CapEff"), 16) & _NET_CAPABILITIES != _NET_CAPABILITIES:
        state = State.FAULT if set(ports) & set(interfaces) else State.ABSENT
        yield state, "live ports need root, or CAP_NET_RAW and CAP_NET_ADMIN"
    for port in ports:
        if port in interfaces:
            yield from _interface(port)
        elif is_dpdk_device(port):
            yield _device(port)
        else:
            yield State.FAULT, f"{port}: there is no such interface"
    if len({_ask(port, _GET_MTU) for port in ports[:2] if port in interfaces}) > 1:
        yield State.WARNING, f"{ports[0]} and {ports[1]} need the same MTU to be a wire's ends"


def _interface(name: str) -> Findings:
    if (_ask(name, _GET_FLAGS) or 0) & _IS_UP:
        yield State.OK, f"{name} is up, with MTU {_ask(name, _GET_MTU)}"
    else:
        yield State.FAULT, f"{name} is down; `ip link set {name} up` brings it up"
    if _ask(name, _GET_ADDRESS) is not None:
        yield State.WARNING, f"{name} has an IPv4 address; inline, a port should have none"


def _ask(interface: str, request: int) -> int | None:
    """By ioctl, because /sys may show another network namespace."""
    with socket.socket(type=socket.SOCK_DGRAM) as any_socket:
        try:
            reply = fcntl.ioctl(any_socket, request, struct.pack("40s", os.fsencode(interface)))
        except OSError:
            return None
    return int(struct.unpack_from("H" if request == _GET_FLAGS else "i", reply, 16)[0])


def _device(port: str) -> tuple[State, str]:
    address = port.partition(",")[0]
    if address.startswith("net_"):
        try:
            check_drivers(dpdk_target.find_program(), address)
        except CommandError as error:
            return State.FAULT, str(error)
        return State.OK, f"{address} is a virtual device, and its driver is installed"
    device = Path("/sys/bus/pci/devices", address if address.count(":") > 1 else f"0000:{address}")
    if not device.exists():
        return State.FAULT, f"{address}: there is no such PCI device"
    driver = (device / "driver").resolve().name if (device / "driver").exists() else "no driver"
    if driver.startswith(("vfio", "uio", "igb_uio", "mlx")):
        return State.OK, f"{address} is bound to {driver}"
    return State.FAULT, f"{address} has {driver}; `dpdk-devbind.py -b vfio-pci {address}` binds it"


def _p4c() -> Findings:
    if program := shutil.which("p4c-bm2-ss") or shutil.which("p4c"):
        yield State.OK, program
    else:
        yield State.ABSENT, "not on PATH; only a change to the P4 program needs it"


def _bmv2() -> Findings:
    try:
        yield State.OK, f"{bmv2.find_switch()}, with {bmv2.find_module()}"
    except CommandError as error:
        yield State.ABSENT, str(error)


def _sdk() -> Findings:
    usual = Path(os.environ.get("SDKDIR") or "/opt/netronome", "p4/bin")
    if program := shutil.which("nfp4build") or shutil.which("nfp4build", path=usual):
        yield State.OK, program
    else:
        yield State.ABSENT, f"nfp4build is not on PATH or in {usual}; only a card needs it"
