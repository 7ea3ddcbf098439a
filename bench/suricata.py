"""Suricata as the peer: one thread, Hyperscan, alerts only, and the rules that Weir loaded."""

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from dfa_compiler.model import Refusal, SourceFile
from dfa_compiler.rules.variables import STOCK_ADDRESSES, STOCK_PORTS

# Memory caps are raised so that none bites, and chunk sizes are fixed so that runs repeat.
_SETTINGS = {
    "vars": {"address-groups": STOCK_ADDRESSES, "port-groups": STOCK_PORTS},
    "runmode": "single",
    "mpm-algo": "hs",
    "spm-algo": "hs",
    "unix-command": {"enabled": False},
    "stats": {"enabled": False},
    "outputs": [{"eve-log": {"enabled": True, "filename": "eve.json", "types": ["alert"]}}],
    "flow": {"memcap": "1gb"},
    "defrag": {"memcap": "256mb"},
    "stream": {
        "memcap": "1gb",
        "reassembly": {"memcap": "2gb", "depth": "1mb", "randomize-chunk-size": False},
    },
}

_CONTINUED_LINES = re.compile(rb"(?:.*\\\r?\n)*.*\n")


def _loaded_text(sources: Sequence[SourceFile], refused: Sequence[Refusal]) -> bytes:
    skipped = {(refusal.file, refusal.line) for refusal in refused}
    kept = []
    for source in sources:
        if Path(source.name).name == "classification.config":
            continue
        number = 1
        for text in _CONTINUED_LINES.findall(source.data + b"\n"):
            if (source.name, number) not in skipped:
                kept.append(text)
            number += text.count(b"\n")
    return b"".join(kept)


def suricata_command(
    sources: Sequence[SourceFile], refused: Sequence[Refusal], folder: Path
) -> list[str | Path]:
    settings, rules = folder / "suricata.yaml", folder / "loaded.rules"
    settings.write_text(yaml.safe_dump(_SETTINGS, version=(1, 1)))
    rules.write_bytes(_loaded_text(sources, refused))
    return ["suricata", "-c", settings, "-S", rules]
