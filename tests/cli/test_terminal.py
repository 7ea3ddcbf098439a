"""The command as a process: terminals, closed pipes and signals."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from tests.cli.samples import RULES, datagram
from tests.support.pcap import write_packets

RUN = ["run", "-S", "test.rules", "-r", "test.pcap", "-l", "logs"]


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_terminal_gets_a_progress_bar_and_the_warnings(weir_command):
    with Path("test.pcap").open("ab") as file:
        file.write(b"?")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [weir_command, *RUN], stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert process.returncode == 0
    for text in b"Compiling rules", b"Inspecting", b"100%", b"cut short", b"Probe":
        assert text in shown


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_control_codes_in_rules_do_not_reach_the_terminal(run, encoding):
    message = "\x9b2J\u202e caf\xe9 [bold]"
    Path("test.rules").write_text(RULES.replace("Probe", message) + "\x1b[2J\x07\n")
    done = run(env=os.environ | {"PYTHONIOENCODING": encoding}, check=True)
    assert r"\x9b2J\u202e caf" in done.stdout
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()


@pytest.mark.parametrize("junk", [b"", b"\xff"], ids=["UTF-8", "invalid"])
def test_control_codes_in_rules_and_packets_do_not_reach_the_logs(run, junk):
    codes = "\x9b2J\u202e"
    rule = f'alert dns any any -> any any (msg:"{codes}"; dns.query; content:"evil"; sid:1;)'
    Path("test.rules").write_text(rule)
    name = f"evil\x1b[2J{codes}".encode() + junk
    query = b"\0\1\1\0\0\1" + bytes(6) + bytes([len(name)]) + name + b"\0\0\1\0\1"
    write_packets(Path("test.pcap"), [replace(datagram(query), destination_port=53)])
    run("--log-payload", check=True)
    for log in "eve.json", "fast.log", "stats.json":
        assert Path("logs", log).read_text().replace("\n", "").isprintable()
    record = json.loads(Path("logs/eve.json").read_text())
    assert record["alert"]["signature"] == codes
    assert record["dns"]["query"][0]["rrname"].startswith("evil\x1b[2J")


def test_a_closed_standard_output_ends_quietly(run, fired, closed_pipe):
    done = run(stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, "")
    assert fired() == [2, 1]


def test_a_closed_standard_error_stops_nothing(run, fired, closed_pipe):
    Path("test.rules").write_text(RULES + "nonsense\n")
    run(stderr=closed_pipe, check=True)
    assert fired() == [2, 1]


def test_no_standard_streams_at_all(weir_command, fired):
    subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", weir_command, *RUN], check=True)
    assert fired() == [2, 1]


@contextlib.contextmanager
def reading_a_pipe(weir_command, name):
    """Yields a run, and the pipe that replaces its file, once the run has opened that."""
    Path(name).unlink()
    os.mkfifo(name)
    with (
        subprocess.Popen(
            # A shell's background job would inherit that SIGINT is ignored.
            ["env", "--default-signal=INT", weir_command, *RUN],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
        Path(name).open("wb", buffering=0) as pipe,
    ):
        yield process, pipe


def test_ctrl_c_while_reading_rules(weir_command):
    with reading_a_pipe(weir_command, "test.rules") as (process, _):
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 128 + signal.SIGINT


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_with_its_stats_and_summary(weir_command, stats, number):
    capture = Path("test.pcap").read_bytes()
    with reading_a_pipe(weir_command, "test.pcap") as (process, pipe):
        # More than the pipe and the reader hold, so the run is under way when this returns.
        pipe.write(capture + capture[24:] * 2000)
        # A signal that comes just before the reader blocks does not wake it.
        for _ in range(600):
            process.send_signal(number)
            time.sleep(0.1)
            if Path("logs/stats.json").exists():
                break
        output, errors = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert "stopped before the end" in errors
    assert f"Packets   {stats()['packets']:,} " in output
