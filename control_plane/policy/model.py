"""What a policy file says, once it is checked."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import Path
from typing import NamedTuple

from control_plane.errors import UsageError
from control_plane.p4_entries import TableEntry

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

DEFAULT_RULE_SET = "default"

POLICY_TABLES = (
    "class_settings",
    "collectors",
    "honeypots",
    "policy",
    "marking",
    "mirroring",
    "rule_classes",
    "select",
    "block_source_v4",
    "block_destination_v4",
    "block_source_v6",
    "block_destination_v6",
)
"""Each is written before the tables whose entries depend on it."""


class PolicyError(UsageError):
    """The message begins with the file and the line."""


class Installed(NamedTuple):
    """A table entry with its P4Runtime metadata."""

    entry: TableEntry
    metadata: bytes


class Action(enum.StrEnum):
    PERMIT = "permit"
    DENY = "deny"
    REPORT = "report"
    RATE_LIMIT = "rate-limit"
    REDIRECT = "redirect"
    MIRROR = "mirror"
    MARK = "mark"


class Lasts(enum.StrEnum):
    PACKET = "packet"
    FLOW = "flow"
    UNTIL_NEXT = "until-next"


@dataclass(frozen=True)
class Selector:
    """Every field that is given must hold, by any one of its values."""

    where: str
    sids: Sequence[range] = ()
    classtypes: Sequence[str] = ()
    metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rule_actions: Sequence[str] = ()
    classifiers: Sequence[str] = ()


@dataclass(frozen=True)
class Endpoints:
    """An empty field stands for any."""

    networks: tuple[Network, ...] = ()
    ports: tuple[range, ...] = ()


@dataclass(frozen=True)
class Limit:
    """In bytes."""

    rate: int
    burst: int
    per_flow: bool
    name: str
    """Tells limits of the same rate apart."""


@dataclass(frozen=True)
class Treatment:
    action: Action
    target: str = ""
    """A collector or a honeypot."""
    seconds: int = 0
    dscp: int = 0
    limit: Limit | None = None
    lasts: Lasts = Lasts.FLOW


@dataclass(frozen=True)
class Statement:
    """One item of the file's `policy` list."""

    selector: Selector
    server: Endpoints
    treatment: Treatment


@dataclass(frozen=True)
class Selection:
    where: str
    source: Endpoints
    destination: Endpoints
    protocols: Sequence[int]
    scan: str
    rule_set: str


@dataclass(frozen=True)
class RuleSet:
    where: str = ""
    has_rules: bool = True
    only: Sequence[Selector] = ()
    without: Sequence[Selector] = ()
    classifiers: Sequence[str] = ()


@dataclass(frozen=True)
class Pattern:
    where: str
    text: str
    is_logged: bool


@dataclass(frozen=True)
class Machine:
    """A collector or a honeypot."""

    where: str
    interface: str | None
    mac: int
    addresses: Sequence[Address] = ()
    port: int = 0


@dataclass(frozen=True)
class Policy:
    files: Sequence[Path] = ()
    """The policy file, then its block lists."""
    blocked: Sequence[Network] = ()
    classifiers: Mapping[str, Pattern] = field(default_factory=dict)
    rule_sets: Mapping[str, RuleSet] = field(default_factory=dict)
    selections: Sequence[Selection] = ()
    collectors: Mapping[str, Machine] = field(default_factory=dict)
    honeypots: Mapping[str, Machine] = field(default_factory=dict)
    statements: Sequence[Statement] = ()
    warnings: Sequence[str] = ()

    @property
    def needs_rules(self) -> bool:
        """Whether what it compiles to depends on the loaded rules."""
        return any(not each.selector.classifiers for each in self.statements) or any(
            each.only or each.without for each in self.rule_sets.values()
        )


EMPTY_POLICY = Policy()
