import subprocess

import pytest

from tests.live.conftest import namespaces, network, site, wire  # noqa: F401


class Disk:
    """A small file system of the test's own."""

    def __init__(self, path):
        self.path = path

    def fill(self):
        with pytest.raises(OSError, match="No space"):
            (self.path / "filler").write_bytes(bytes(1 << 20))

    def make_room(self):
        (self.path / "filler").unlink()


@pytest.fixture
def disk(tmp_path):
    path = tmp_path / "disk"
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", path]
    if (done := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"cannot mount a tmpfs: {done.stderr.strip()}")
    yield Disk(path)
    subprocess.run(["umount", "--lazy", path], check=True)
