import os
import sys
import tempfile
from pathlib import Path

import pytest

from control_plane.dpdk_target import find_program

NOBODY = 65534

# Root's Python and checkout may be closed to other users, so only the data plane changes user.
AS_NOBODY = f"""#!{sys.executable}
import os, sys
program = os.open({{program!r}}, os.O_RDONLY)
os.setgroups([])
os.setgid({NOBODY})
os.setuid({NOBODY})
os.execve(program, sys.argv, {{{{"HOME": "/nonexistent"}}}})
"""


@pytest.mark.skipif(os.getuid() != 0, reason="every other test already runs without root")
def test_the_data_plane_needs_no_root(weir, workspace):
    launcher = workspace / "as-nobody"
    launcher.write_text(AS_NOBODY.format(program=str(find_program())))
    launcher.chmod(0o755)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, NOBODY, NOBODY)
        (folder / "test.pcap").write_bytes((workspace / "test.pcap").read_bytes())
        flags = ["-S", workspace / "test.rules", "-r", "test.pcap", "-l", ".", "--ips"]
        environment = os.environ | {"WEIR_DPDK": str(launcher)}
        done = weir("run", *flags, cwd=folder, env=environment, umask=0o022, check=True)
        assert (folder / "eve.json").stat().st_uid == NOBODY
    assert done.stderr == ""
    assert "1 dropped" in done.stdout
