"""What `make run` shows."""

import subprocess
import sys
from pathlib import Path

from tests.support.pcap import read_pcap

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_split_attack_is_blocked_and_nothing_else(run, fired):
    subprocess.run([sys.executable, EXAMPLES / "make_capture.py", "test.pcap"], check=True)
    sent = list(read_pcap(Path("test.pcap")))
    assert not any(b"../../etc/passwd" in frame for _, frame in sent)

    done = run("--ips", "-w", "out.pcap", rules=EXAMPLES / "example.rules", check=True)
    assert done.stderr == ""
    assert fired() == [1000001, 1000003]
    assert "2 dropped" in done.stdout
    harmless = [(time, frame) for time, frame in sent if not frame.endswith(b"../etc/pa")]
    assert list(read_pcap(Path("out.pcap"))) == harmless
