"""The rules and the policy that the probes' traffic is made for."""

import enum
import random
import string
from pathlib import Path

from targets.nfp.symbols import ROOT

EXAMPLE_RULES = ROOT / "examples/example.rules"

ATTACK, NOTICE, COPIED, LIMITED, CLASSIFIED = (
    f"weir-{name}".encode() for name in ("attack", "notice", "copied", "limited", "classified")
)
CONTESTED_PORT = 7001
GUARDED_SERVER = "10.77.0.9"
RATE, BURST = 10_000, 20_000
"""In bytes."""

# Enough of them that the automaton's rows reach from CLS into EMEM.
_WORD_COUNT = 450
_rng = random.Random(0)
WORDS = ["".join(_rng.choices(string.ascii_lowercase, k=8)).encode() for _ in range(_WORD_COUNT)]


class Sid(enum.IntEnum):
    ATTACK = 1
    NOTICE = 2
    COPIED = 3
    LIMITED = 4
    FIRST_WORD = 100


def write_rules(path: Path, extra: bytes = b"weir-unused") -> Path:
    """Another `extra` gives other tables."""
    rules: list[tuple[str, bytes, int]] = [
        ("drop ip", ATTACK, Sid.ATTACK),
        ("alert ip", NOTICE, Sid.NOTICE),
        ("alert ip", COPIED, Sid.COPIED),
        ("alert ip", LIMITED, Sid.LIMITED),
        *(("drop tcp", word, sid) for sid, word in enumerate([*WORDS, extra], Sid.FIRST_WORD)),
    ]
    path.write_text(
        "".join(
            f'{head} any any -> any any (msg:"Probe"; content:"{word.decode()}"; sid:{sid:d};)\n'
            for head, word, sid in rules
        )
    )
    return path


def write_policy(path: Path, collector: str, *, classifiers: bool) -> Path:
    logged = f"classifiers: {{probe: {{pattern: {CLASSIFIED.decode()}, log: true}}}}"
    path.write_text(f"""\
{logged if classifiers else ""}
block:
  addresses: [10.77.1.0/28, "2001:db8:bad::/48"]
select:
  - {{protocol: udp, port: {CONTESTED_PORT}, destination: {GUARDED_SERVER}, scan: streams}}
  - {{protocol: udp, port: {CONTESTED_PORT}, scan: bypass}}
collectors:
  probe: {{interface: {collector}}}
policy:
  - {{match: {{sid: {Sid.COPIED:d}}}, action: mirror, collector: probe, lasts: packet}}
  - match: {{sid: {Sid.LIMITED:d}}}
    action: rate-limit
    rate: {RATE} B/s
    burst: {BURST} B
    per: entry
""")
    return path
