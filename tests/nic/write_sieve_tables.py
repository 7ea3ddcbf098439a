"""Usage: OUTPUT. Writes NIC tables whose three automata differ in how much they resemble noise.

Many of the rules are for one direction, some ports, some protocols, or for the first bytes.
"""

import random
import sys
from pathlib import Path

from dfa_compiler.model import SourceFile
from dfa_compiler.nic import build_nic_tables
from dfa_compiler.rules import load_rules

PORTS = [*["any"] * 6, "1", "2", "[1,3]", "[3:66]", "[2:66]", "!1", "8193"]
SERVICES = [*[""] * 6, *(f"app-layer-protocol:{it};" for it in ("http", "ssh", "failed", "!ftp"))]

rng = random.Random(1)
lines = []
for protocol, alphabet, count, extra in [
    ("tcp", bytes(range(256)) + bytes(40), 2000, []),
    ("udp", b"abAB@[`{z\0\xc1\xe1", 200, []),
    ("icmp", bytes(range(256)), 20, [bytes(3), bytes(8)]),
]:
    texts = [bytes(rng.choices(alphabet, k=rng.randint(2, 9))) for _ in range(count)]
    texts = [text for text in texts if any(text)]
    texts += [text[-rng.randint(3, 7) :] for text in texts[::10] if any(text[-3:])]
    for text in texts + extra:
        options = f'content:"|{text.hex(" ")}|"; sid:{len(lines) + 1};'
        ends = "any any -> any any"
        if protocol != "icmp":
            options += rng.choice(["", "flow:to_server;", "flow:to_client;"])
            options = options.replace(
                ";", rng.choice([";", ";", "; depth:128;", "; depth:129;"]), 1
            )
            options += rng.choice(SERVICES) if protocol == "tcp" else ""
            source, destination = rng.choices(PORTS, k=2)
            ends = f"any {source} {rng.choice(['->', '->', '<>'])} any {destination}"
        lines.append(f"alert {protocol} {ends} ({options})")

loaded = load_rules([SourceFile("sieve.rules", "\n".join(lines).encode())], {})
assert not loaded.refused, loaded.refused
Path(sys.argv[1]).write_bytes(build_nic_tables(loaded.rules).image)
