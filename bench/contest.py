"""Both engines with the same rules, taking turns on the same captures."""

import contextlib
import random
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.measurement import Measurement, median_seconds
from bench.suricata import Suricata
from bench.traces import Trace, write_trace
from bench.weir import Weir
from dfa_compiler.model import Refusal, SourceFile

_CONTINUED_LINES = re.compile(rb"(?:.*\\\r?\n)*.*\n")


@dataclass(frozen=True)
class Result:
    weir: list[Measurement]
    suricata: list[Measurement]
    """Empty where it did not run."""

    def gigabits(self, runs: Sequence[Measurement]) -> float:
        """Per second of CPU time."""
        return 8e-9 * int(self.weir[0].stats["bytes"]) / median_seconds(runs)

    @property
    def speed_up(self) -> float | None:
        return median_seconds(self.suricata) / median_seconds(self.weir) if self.suricata else None


@dataclass(frozen=True)
class Contest:
    weir: Weir
    suricata: Suricata | None
    folder: Path
    rounds: int

    def on_capture(self, capture: Path, *weir_flags: str, alone: bool = False) -> Result:
        result = Result([], [])
        for _ in range(self.rounds):
            result.weir.append(self.weir.measure(capture, *weir_flags))
            if self.suricata and not alone:
                result.suricata.append(self.suricata.measure(capture))
        return result

    def on_trace(self, trace: Trace) -> Result:
        return self.on_capture(write_trace(trace, self.folder / "synthetic.pcap"))


@contextlib.contextmanager
def contest(rules: Path, peer_rules: Path, folder: Path, rounds: int) -> Iterator[Contest]:
    weir = Weir([rules], folder)
    if not shutil.which("suricata"):
        yield Contest(weir, None, folder, rounds)
        return
    with contextlib.closing(Suricata(peer_rules, folder)) as suricata:
        yield Contest(weir, suricata, folder, rounds)


def write_loaded_rules(
    sources: Sequence[SourceFile], refused: Sequence[Refusal], folder: Path, most: int | None = None
) -> Path:
    """One file of the rules that Weir loads, or of a seeded sample of them."""
    skipped = {(refusal.file, refusal.line) for refusal in refused}
    kept = []
    for source in sources:
        if source.name.endswith(".config"):
            continue
        number = 1
        for text in _CONTINUED_LINES.findall(source.data + b"\n"):
            if (source.name, number) not in skipped and text.strip()[:1] not in (b"", b"#"):
                kept.append(text)
            number += text.count(b"\n")
    if most is not None and most < len(kept):
        kept = random.Random(0).sample(kept, most)
    path = Path(tempfile.mkdtemp(dir=folder), "loaded.rules")
    path.write_bytes(b"".join(kept))
    return path
