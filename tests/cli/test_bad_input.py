import lzma
import os
from pathlib import Path

import pytest

from tests.cli.samples import assert_one_line_error


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: b"Dear reader,\n" * 10, "not a pcap"),
        (lambda data: data[:10], "cut short"),
        (lambda data: data[:20] + b"\x69" + data[21:], "802.11"),
        (lzma.compress, "xz"),
    ],
)
def test_a_file_that_is_no_ethernet_capture(run, spoil, cause):
    Path("bad").write_bytes(spoil(Path("test.pcap").read_bytes()))
    done = run(capture="bad")
    assert_one_line_error(done, "bad: ", cause)
    assert done.stdout == ""


def test_another_link_type_late_in_a_pcapng(run):
    def block(kind, body):
        size = (len(body) + 12).to_bytes(4)
        return kind.to_bytes(4) + size + body + size

    section = block(0x0A0D0D0A, bytes.fromhex("1a2b3c4d 0001 0000") + bytes(8))
    interfaces = (block(1, link_type.to_bytes(2) + bytes(6)) for link_type in (1, 105))
    packets = (block(6, index.to_bytes(4) + bytes(16)) for index in (0, 1))
    Path("bad").write_bytes(b"".join([section, *interfaces, *packets]))
    assert_one_line_error(run(capture="bad"), "bad: ", "802.11")


@pytest.mark.parametrize(("capture", "cause"), [("missing", "No such file"), ("logs", "folder")])
def test_a_capture_that_is_no_file(run, capture, cause):
    Path("logs").mkdir()
    assert_one_line_error(run(capture=capture), f"{capture}: ", cause)


def test_a_capture_cut_short_is_read_up_to_the_cut(run, fired, stats):
    os.truncate("test.pcap", Path("test.pcap").stat().st_size - 1)
    (warning,) = run(check=True).stderr.splitlines()
    assert "test.pcap: cut short" in warning
    assert (fired(), stats()["packets"]) == ([2], 6)


def test_a_failed_run_leaves_no_stats_of_an_earlier_one(run):
    run(check=True)
    Path("test.rules").write_text("")
    assert_one_line_error(run(), "no rules loaded")
    assert not Path("logs/stats.json").exists()


@pytest.mark.parametrize(
    "output", ["test.pcap", "link", "test.rules", "logs/eve.json", "logs/fast.log"]
)
def test_the_output_overwrites_no_other_file(run, output):
    Path("link").hardlink_to("test.pcap")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert_one_line_error(run("-w", output), output, "overwrite", status=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_output_does_not_overwrite_standard_input(run):
    with Path("test.pcap").open("rb") as file:
        assert_one_line_error(run("-w", "test.pcap", capture="-", stdin=file), "capture", status=2)


@pytest.mark.parametrize("output", ["missing/out.pcap", "/dev/full"])
def test_an_output_that_cannot_be_written(run, output):
    assert_one_line_error(run("-w", output), output)


def test_a_log_folder_that_is_a_file(run):
    Path("logs").touch()
    assert_one_line_error(run(), "logs: is not a folder")


def test_a_missing_data_plane(run):
    assert_one_line_error(run(env=os.environ | {"WEIR_DPDK": "missing"}), "`make` builds it")


def test_a_data_plane_that_is_killed(run):
    Path("doomed").write_text("#!/bin/sh\nkill -KILL $$\n")
    Path("doomed").chmod(0o755)
    assert_one_line_error(run(env=os.environ | {"WEIR_DPDK": "doomed"}), "died: Killed")
