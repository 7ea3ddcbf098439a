"""Numbers that stay the same from one apply to the next, since flows remember them.

The ledger of them is the P4Runtime metadata of one entry, so the switch is the only state.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence

from control_plane.policy.model import Installed

OURS = b"weir-policy"
"""Begins the metadata of every entry that a policy file wrote."""

LEDGER_TABLE = "class_settings"


class OutOfNumbersError(Exception):
    """The policy has more of something than the P4 program has room for."""


class Ledger:
    def __init__(self, installed: Iterable[Installed]) -> None:
        self._numbers: dict[str, dict[str, int]] = {}
        for entry, metadata in installed:
            if entry.table == LEDGER_TABLE and metadata.startswith(OURS):
                self._numbers = _decode(metadata.removeprefix(OURS))

    def encode(self) -> bytes:
        return OURS + json.dumps(self._numbers, sort_keys=True, separators=(",", ":")).encode()

    def assign(
        self, kind: str, names: Iterable[str], numbers: Sequence[int], banned: Collection[int] = ()
    ) -> dict[str, int]:
        """A retired name keeps its number until no other is left: a flow may still carry it."""
        keys = {name: hashlib.sha256(ascii(name).encode()).hexdigest()[:16] for name in names}
        held = self._numbers.get(kind, {})
        held = {key: at for key, at in held.items() if at in numbers and at not in banned}
        retired = sorted(held.keys() - keys.values())
        taken = {*held.values(), *banned}
        for key in sorted(keys.values() - held.keys()):
            # Starting from the name's hash keeps most numbers the same across restarts too.
            start = int(key, 16)
            turn = (numbers[(start + step) % len(numbers)] for step in range(len(numbers)))
            number = next((each for each in turn if each not in taken), None)
            if number is None:
                if not retired:
                    raise OutOfNumbersError(f"it has {len(keys)} {kind}; {len(numbers)} fit")
                number = held.pop(retired.pop())
            held[key] = number
            taken.add(number)
        if held:
            self._numbers[kind] = held
        return {name: held[key] for name, key in keys.items()}


def _decode(text: bytes) -> dict[str, dict[str, int]]:
    try:
        return {
            kind: {key: int(number) for key, number in held.items()}
            for kind, held in json.loads(text).items()
        }
    except (ValueError, TypeError, AttributeError):
        return {}
