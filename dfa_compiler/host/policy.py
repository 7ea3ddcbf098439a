"""What the host matcher is told of the policy. host_fullmatch/ reads it as `struct policy_*`."""

from collections.abc import Iterable
from dataclasses import dataclass

from dfa_compiler.image import U64, Image, Layout


@dataclass(frozen=True, slots=True)
class RuleClasses:
    """An entry of the P4 table `rule_classes`."""

    sid: int
    classes: int
    """The class ALERT or DROP takes the place of the rule's action, unless that is `pass`."""
    off_in: int = 0
    """A bit for each rule set in which the rule is skipped."""


@dataclass(frozen=True, slots=True)
class Ternary:
    value: int = 0
    mask: int = 0


@dataclass(frozen=True, slots=True)
class Ruling:
    """An entry of the P4 table `policy`, so that an alert can say what becomes of its packet."""

    denies: bool
    classes: Ternary = Ternary()
    match_id: Ternary = Ternary()
    address: Ternary = Ternary()
    """The packet's destination, with IPv4 mapped into IPv6."""
    ports: Ternary = Ternary()


@dataclass(frozen=True, slots=True)
class WideTernary:
    value: U64
    mask: U64


@dataclass(frozen=True, slots=True)
class Entry:
    upper: WideTernary
    lower: WideTernary
    classes: Ternary
    match_id: Ternary
    port: Ternary
    denies: bool
    padding: int = 0


LAYOUT = Layout("policy", sections=(RuleClasses, Entry))


def encode_host_policy(rule_classes: Iterable[RuleClasses], rulings: Iterable[Ruling]) -> bytes:
    """The first ruling that fits a packet holds."""
    image = Image(LAYOUT)
    image.append_all(RuleClasses, sorted(rule_classes, key=lambda entry: entry.sid))
    image.append_all(Entry, map(_entry, rulings))
    return image.to_bytes()


def _entry(ruling: Ruling) -> Entry:
    values, masks = divmod(ruling.address.value, 2**64), divmod(ruling.address.mask, 2**64)
    upper, lower = (WideTernary(U64(values[half]), U64(masks[half])) for half in range(2))
    return Entry(upper, lower, ruling.classes, ruling.match_id, ruling.ports, ruling.denies)
