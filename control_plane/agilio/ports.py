"""Which port of the card each `-i` stands for."""

import re
from collections.abc import Sequence

from control_plane.errors import UsageError

_NAME = re.compile(r"\b(?:p\d+|v0\.\d+)\b")
_FIRST_VF = 0x300
_WIRE_PORTS = 2


def ports_in(listing: str) -> list[str]:
    """From the output of `rtecli ports list`."""
    return sorted(set(_NAME.findall(listing)), key=port_number)


def port_number(name: str) -> int:
    return int(name[1:]) if name.startswith("p") else _FIRST_VF + int(name.removeprefix("v0."))


def is_card_port(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def assign_ports(names: Sequence[str], card_ports: Sequence[str], host_vfs: int) -> list[str]:
    """A name that is not the card's own, such as eth1, stands for its next free port. So one config
    file and one policy serve the software NIC too."""
    usable = [it for it in card_ports if not 0 <= port_number(it) - _FIRST_VF < host_vfs]
    free = [it for it in usable if it not in names]
    assigned = []
    for position, name in enumerate(names):
        if not is_card_port(name):
            fitting = [it for it in free if position < _WIRE_PORTS or it.startswith("v")]
            if not fitting:
                raise UsageError(f"-i {name}: the card has no port left of {', '.join(usable)}")
            free.remove(name := fitting[0])
        elif name not in usable:
            raise UsageError(f"-i {name}: the card's ports for traffic are {', '.join(usable)}")
        assigned.append(name)
    return assigned
