"""The rules and the capture that are measured when none are given."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def default_rules() -> Path:
    et_open = SHARED / "data/rules/et-open"
    if et_open.is_dir():
        return et_open
    print(f"{et_open} is absent. The example rules are too few to mean much; give RULES=.")
    return ROOT / "examples/example.rules"


def default_capture(folder: Path) -> Path:
    capture = folder / "trace.pcap"
    mixer = SHARED / "tools/mix_captures.py"
    if mixer.is_file():
        arguments: list[str | Path] = [mixer, SHARED / "data/captures", capture, "--repeat", "10"]
    else:
        print(f"{mixer} is absent. The example capture is too short to mean much; give PCAP=.")
        arguments = [ROOT / "examples/make_capture.py", capture]
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return capture
