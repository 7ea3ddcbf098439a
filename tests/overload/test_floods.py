"""Each flood, within small bounds and under caps on memory and time."""

import os
import re
import subprocess
from collections import Counter
from ipaddress import IPv4Address

import pytest

from bench import floods
from bench.bursts import repeat, write_bursts
from tests.support.engines import compile_rules, read_stats
from tests.support.pcap import read_pcap

MIB = 1 << 20
FLOWS = 15_360
BOUNDS = {"max-flows": FLOWS, "store-mib": 8, "parser-mib": 16, "fragment-mib": 1, "host-mib": 8}
SIZES = {
    "flows": FLOWS,
    "blocks": 8 * 1024 - 1,
    "parsers": 16 * MIB,
    "fragments": MIB,
    "leads": 4 * MIB,
    "parked": 2 * MIB,
    "spent": MIB,
}
CAPS = "prlimit", f"--data={160 * MIB}", "--cpu=60"

# How many clients flood, and the least that the flood's counter must then show.
FLOODS = {
    "syns": (floods.SYNS, 10 * FLOWS, 9 * FLOWS),
    "wide_disorder": (floods.WIDE_DISORDER, 2000, 1000),
    "deep_disorder": (floods.DEEP_DISORDER, 8, 4),
    "fragments": (floods.FRAGMENTS, 150_000, 149_000),
    "bombs": (floods.BOMBS, 1000, 600),
    "unfinished": (floods.UNFINISHED, 1200, 1000),
    "pursued": (floods.PURSUED, 3000, 1000),
    "backtracking": (floods.BACKTRACKING, 100, 10_000),
    "candidates": (floods.CANDIDATES, 200, 20_000),
    "alerts": (floods.ALERTS, 200, 20_000),
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("floods")
    (folder / "floods.rules").write_text(floods.RULES)
    assert not compile_rules(folder / "floods.rules", folder / "bundle")["refused"]
    return folder / "bundle"


@pytest.fixture
def run(weir_command, bundle, tmp_path):
    """Returns the stats, and the frames that went in and came out."""

    def run(bursts, *flags):
        capture, out = write_bursts(tmp_path / "in.pcap", bursts), tmp_path / "out.pcap"
        files = "-S", bundle, "-r", capture, "-w", out, "-l", tmp_path
        bounds = [f"--{name}={value}" for name, value in BOUNDS.items()]
        command = [*CAPS, weir_command, "run", *files, "-k", "none", *bounds, *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        frames = ([frame for _, frame in read_pcap(each)] for each in (capture, out))
        return read_stats(tmp_path), *frames

    return run


def of(clients, frames):
    network = IPv4Address(clients).packed[:2]
    return [frame for frame in frames if network in (frame[26:28], frame[30:32])]


@pytest.mark.parametrize("mode", ["--no-ips", "--ips"])
@pytest.mark.parametrize("name", FLOODS)
def test_a_flood_stays_within_bounds_and_harms_no_other_flow(run, name, mode):
    flood, clients, least_count = FLOODS[name]
    stats, sent, forwarded = run(flood.among_bystanders(clients), mode)

    assert flood.count_in(stats) >= least_count
    assert stats["host"]["out_of_memory"] == 0
    assert {name: pool["size"] for name, pool in stats["pools"].items()} == SIZES
    assert all(pool.get("peak", pool["used"]) <= pool["size"] for pool in stats["pools"].values())

    alerts = {rule["sid"]: rule["count"] for rule in stats["alerts"]}
    assert alerts.pop(floods.NOISE_SID, 0) == (100 * clients if flood is floods.ALERTS else 0)
    assert alerts == dict.fromkeys(floods.ATTACK_SIDS, floods.BYSTANDERS)
    assert of(floods.INNOCENTS, forwarded) == of(floods.INNOCENTS, sent)
    if mode == "--ips":
        first_halves = len(floods.ATTACK[0]) * floods.BYSTANDERS
        assert of(floods.ATTACKERS, forwarded) == of(floods.ATTACKERS, sent)[:first_halves]
    else:
        assert Counter(forwarded) == Counter(sent)


@pytest.mark.parametrize("mode", ["--no-ips", "--ips"])
def test_rules_that_only_wait_for_headers_hold_little_memory(run, mode):
    stats, _, _ = run(floods.UNDECIDED.among_bystanders(3000), mode)

    assert stats["host"]["parsers_starved"] == 0
    assert stats["pools"]["leads"]["peak"] < 3000 * 256
    alerts = {rule["sid"]: rule["count"] for rule in stats["alerts"]}
    assert alerts == dict.fromkeys(floods.ATTACK_SIDS, floods.BYSTANDERS)


def test_what_is_given_up_is_dropped_even_when_failing_open(run):
    bursts = [*floods.BOMBS.bursts(1000), *floods.BACKTRACKING.bursts(1)]
    stats, sent, forwarded = run(bursts, "--ips", "--host-failure=open")
    given_up = stats["host"]["bombs_given_up"] + stats["host"]["regex_limits"]
    assert len(sent) - len(forwarded) == given_up > 100


def write_waves(folder, count):
    """Each has every flood, from new clients, and comes when the flows before it are idle."""
    folder.mkdir()
    for wave in range(count):
        bursts = (
            burst
            for number, (flood, clients, _) in enumerate(FLOODS.values())
            for burst in repeat(flood.turns, f"11.{wave}.{16 * number}.0", 1 + clients // 100)
        )
        write_bursts(folder / f"{wave:02}.pcap", bursts, delay_seconds=1000 * wave)
    return folder


def test_ten_times_the_capture_takes_no_more_heap(weir_command, bundle, tmp_path):
    # glibc's own profiler prints the exact peak.
    profiler = {"LD_PRELOAD": "libmemusage.so", "MEMUSAGE_PROG_NAME": "weir-dpdk"}

    def peak_bytes(waves):
        capture = write_waves(tmp_path / str(waves), waves)
        command = [weir_command, "run", "-S", bundle, "-r", capture, "-l", tmp_path, "-k", "none"]
        done = subprocess.run(
            [*command, "--max-flows=960", "--parser-mib=1", "--host-mib=1", "--ips"],
            env=os.environ | profiler,
            capture_output=True,
            text=True,
            check=True,
        )
        assert read_stats(tmp_path)["host"]["alerts"] == 300 * waves
        return int(re.search(r"heap peak: (\d+)", done.stderr)[1])

    assert peak_bytes(20) < peak_bytes(2) + MIB // 2
