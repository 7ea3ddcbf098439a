"""The words that the host and the plugin exchange. sources.py generates their C."""

import functools
import re
import struct
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dfa_compiler.classifiers.layout import LAYOUT as CLASSIFIER_LAYOUT
from dfa_compiler.nic.layout import LAYOUT as NIC_LAYOUT
from p4src.compile import WEIR
from targets.nfp.program import fields, read_json

ROOT = Path(__file__).resolve().parents[2]

FIRMWARE_SYMBOL = "_weir_firmware"
CONTROL_SYMBOL = "_weir_control"
ENGINE_SYMBOL = "_weir_engine"
TABLES_SYMBOL = "_weir_tables"

SECRET_WORDS = 12

BUILT_WITH = (
    "buckets",
    "blocks",
    "bank_bytes",
    "cls_rows",
    "ctm_rows",
    "imem_rows",
    "clock_mhz",
    "host_vfs",
    "with_classifiers",
)
"""Each is the macro WEIR_ and its name."""
FIRMWARE_WORDS = ("format", *BUILT_WITH, "stages_at", "counters_at")
"""Written by the plugin once it has started, `format` last."""

BANK_WORDS = ("hot_at", "classifiers_at", "edition", "opened")
"""The control symbol begins with these for each bank. Only the plugin writes `opened`."""
SETTING_WORDS = ("midstream", "trust_checksums", "send_everything")
"""They follow the banks, and the hash's secret follows them."""


@dataclass(frozen=True)
class Write:
    symbol: str
    """As the SDK's tools list it. An island's copy is `i32._name`."""
    offset: int
    data: bytes
    """Whole words."""

    def as_text(self) -> str:
        """The file that `nfp-mem -i` reads."""
        digits = self.data.hex()
        words = [f"0x{digits[at : at + 8]}" for at in range(0, len(digits), 8)]
        return "".join(" ".join(words[at : at + 4]) + "\n" for at in range(0, len(words), 4))


@functools.cache
def firmware_format() -> int:
    """Changes with anything that both a firmware and the host must agree on. Never 0."""
    shape = (
        NIC_LAYOUT.signature,
        CLASSIFIER_LAYOUT.signature,
        fields(read_json(WEIR.bmv2_json), "host"),
        (FIRMWARE_WORDS, BANK_WORDS, SETTING_WORDS),
        (counter_names("STAGES"), counter_names("COUNTERS")),
    )
    return zlib.crc32(repr(shape).encode()) | 1


def counter_names(kind: str) -> list[str]:
    text = (ROOT / "microc/counters.h").read_text().replace("\\\n", "")
    (listed,) = re.findall(rf"#define WEIR_{kind}\(X\)(.*)", text)
    return re.findall(r"X\(\w+, (\w+)\)", listed)


def words_of(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f">{len(data) // 4}I", data)


def decode_firmware(words: Sequence[int]) -> dict[str, int]:
    return dict(zip(FIRMWARE_WORDS, words, strict=False))


def next_edition(control: Sequence[int]) -> int:
    """For the next load, from the words of the control symbol."""
    return 1 + max(control[BANK_WORDS.index("edition") : 2 * len(BANK_WORDS) : len(BANK_WORDS)])


def decode_counters(
    firmware: Mapping[str, int], engine: Sequence[int]
) -> dict[str, dict[str, int]]:
    """`stages` and `nic` as in stats.json, from the words of the engine's symbol."""

    def counts(kind: str) -> dict[str, int]:
        words = engine[firmware[f"{kind.lower()}_at"] // 4 :]
        names = counter_names(kind)
        return {name: words[2 * n] | words[2 * n + 1] << 32 for n, name in enumerate(names)}

    ended = counts("STAGES")
    reached = {name: sum(list(ended.values())[n:]) for n, name in enumerate(ended)}
    return {"stages": reached, "nic": counts("COUNTERS")}
