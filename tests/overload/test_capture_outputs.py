"""An output that fails is reported, and the whole capture is still inspected and forwarded."""

import os
import threading
from pathlib import Path

import pytest

from tests.overload import outputs
from tests.overload.outputs import ATTACK, GREETING, NO_READER, NO_SPACE, NOTICE, whole_records
from tests.support.engines import read_stats
from tests.support.frames import UDP, Packet
from tests.support.pcap import read_pcap, write_pcap

ROUNDS = 2000
FRAMES = [
    Packet(protocol=UDP, source_port=port, destination_port=9000, payload=payload).frame()
    for port, payload in enumerate([NOTICE, GREETING, ATTACK], 4000)
]
FORWARDED = FRAMES[:2] * ROUNDS


@pytest.fixture
def run(weir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs").mkdir()
    Path("test.rules").write_text(outputs.RULES)
    Path("policy.yaml").write_text(outputs.POLICY)
    write_pcap(Path("in.pcap"), FRAMES * ROUNDS)

    def run(*flags, logs="logs", out="out.pcap", **options):
        files = "-S", "test.rules", "-r", "in.pcap", "-l", logs, "-w", out
        return weir("run", *files, "--ips", *flags, **options)

    return run


def forwarded():
    return [frame for _, frame in read_pcap(Path("out.pcap"))]


def pipe_whose_reader_leaves(path):
    def read_a_little():
        with path.open("rb") as pipe:
            pipe.read(1)

    os.mkfifo(path)
    threading.Thread(target=read_a_little, daemon=True).start()


def test_a_disk_that_is_full_from_the_start(run, disk):
    disk.fill()
    done = run("--policy", "policy.yaml", logs=disk.path)
    assert (done.returncode, forwarded()) == (1, FORWARDED)
    for loss in (
        f"{disk.path}/refused.log: cannot be written",
        f"alerts are missing from {disk.path}/eve.json",
        f"alerts are missing from {disk.path}/fast.log",
        f"matches are missing from {disk.path}/eve.json",
        f"{disk.path}/stats.json",
    ):
        assert f"{loss}: {NO_SPACE}" in done.stderr


@pytest.mark.parametrize("name", ["eve.json", "fast.log"])
def test_a_log_that_fills_its_disk_keeps_whole_lines_and_counts_the_rest(run, disk, name):
    Path("logs", name).symlink_to(disk.path / name)
    done = run()
    assert (done.returncode, forwarded()) == (1, FORWARDED)
    assert f"alerts are missing from logs/{name}: {NO_SPACE}" in done.stderr
    *lines, rest = (disk.path / name).read_text().split("\n")
    assert lines
    assert (rest, len(lines) + read_stats(Path("logs"))["host"]["log_lines_lost"]) == (
        "",
        2 * ROUNDS,
    )


def test_a_classifier_s_matches_that_fill_the_disk(run, disk):
    Path("test.rules").write_text(outputs.RULES.replace("content:", 'content:"never"; content:'))
    done = run("--policy", "policy.yaml", logs=disk.path)
    assert (done.returncode, forwarded()) == (1, FRAMES * ROUNDS)
    assert f"matches are missing from {disk.path}/eve.json: {NO_SPACE}" in done.stderr
    assert len(whole_records(disk.path / "eve.json")) < ROUNDS


@pytest.mark.parametrize("name", ["eve.json", "fast.log"])
def test_a_log_pipe_that_is_closed(run, name):
    pipe_whose_reader_leaves(Path("logs", name))
    done = run("--policy", "policy.yaml")
    assert (done.returncode, forwarded()) == (1, FORWARDED)
    assert f"alerts are missing from logs/{name}: {NO_READER}" in done.stderr
    assert read_stats(Path("logs"))["host"]["log_lines_lost"] > 0


@pytest.mark.parametrize("cause", [NO_SPACE, NO_READER])
def test_forwarded_frames_that_cannot_be_written(run, disk, cause):
    out = disk.path / "out.pcap"
    if cause == NO_READER:
        pipe_whose_reader_leaves(out)
    done = run(out=out)
    assert done.returncode == 1
    assert f"{out}: cannot be written: {cause}" in done.stderr
    assert len(whole_records(Path("logs/eve.json"))) == 2 * ROUNDS
    assert read_stats(Path("logs"))["outcomes"]["permitted"] == len(FORWARDED)


@pytest.mark.parametrize(("cause", "status"), [(NO_SPACE, 1), (NO_READER, 141)])
def test_a_terminal_that_takes_nothing(run, cause, status):
    with outputs.unwritable(cause) as terminal:
        done = run(stdout=terminal, stderr=terminal)
    assert (done.returncode, forwarded()) == (status, FORWARDED)
    assert len(whole_records(Path("logs/eve.json"))) == 2 * ROUNDS
