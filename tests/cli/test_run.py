import re
from dataclasses import replace
from pathlib import Path

from tests.cli.samples import RULES, datagram, traffic
from tests.support.pcap import read_pcap, write_packets


def packets_in(path):
    return list(read_pcap(Path(path)))


def test_a_tap_reports_and_forwards_everything(run, fired, stats):
    done = run("-w", "out.pcap", check=True)
    assert done.stderr == ""
    assert fired() == [2, 1]
    assert packets_in("out.pcap") == packets_in("test.pcap")
    assert "7 forwarded; with --ips, 1 would have been dropped" in done.stdout
    assert re.search(r"1 +1  Attack\n +1 +2  Probe\n", done.stdout)
    assert re.search(r"2 +28\.57%  sent to the host", done.stdout)

    counters = stats()
    assert (counters["packets"], counters["port_drops"], counters["host_packets"]) == (7, 0, 2)
    assert counters["bytes"] == sum(len(packet.frame()) for packet in traffic())
    assert counters["host_bytes"] > 0
    assert counters["cpu_seconds"].keys() == {"nic", "host"}


def test_ips_drops(run):
    assert "6 forwarded, 1 dropped (1 by rule)" in run("--ips", "-w", "o", check=True).stdout
    assert packets_in("o") == packets_in("test.pcap")[:-1]


def test_midstream_and_ips_take_a_flow_without_its_handshake(run, fired):
    write_packets(Path("test.pcap"), traffic()[-1:])
    for flags, expected in (["--midstream"], [1]), ([], []), (["--ips"], [1]):
        run(*flags, check=True)
        assert fired() == expected


def test_bad_checksums_hide_a_stream_and_the_remedy_is_named(run, fired):
    write_packets(Path("test.pcap"), [replace(packet, bad_checksum=True) for packet in traffic()])
    assert "-k none" in run(check=True).stderr
    assert fired() == [2]
    assert run("-k", "none", check=True).stderr == ""
    assert fired() == [2, 1]


def test_a_rare_bad_checksum_is_only_counted(run):
    write_packets(Path("test.pcap"), [datagram(b"", bad_checksum=n == 0) for n in range(100)])
    assert run(check=True).stderr.endswith("bad checksum, not reassembled: 1\n")


def test_no_prefilter_sends_more_and_finds_the_same(run, fired, stats):
    run("--no-prefilter", "--workers", "1", check=True)
    assert fired() == [2, 1]
    assert stats()["host_packets"] >= 7


def test_variables(run, fired):
    run("--var", "HOME_NET=$OFFICE", "--var", "OFFICE=[172.16.0.0/12,2001:db8::/32]", check=True)
    assert fired() == [2]


def test_a_capture_without_packets(run, fired, stats):
    write_packets(Path("test.pcap"), [])
    run(check=True)
    assert (fired(), stats()["packets"]) == ([], 0)


def test_a_capture_on_standard_input(run, fired):
    run(capture="-", input=Path("test.pcap").read_bytes(), text=False, check=True)
    assert fired() == [2, 1]


def test_a_capture_on_a_descriptor_of_the_shell(run, fired):
    with Path("test.pcap").open("rb") as file:
        run(capture=f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()], check=True)
    assert fired() == [2, 1]


def test_every_refusal_is_logged_until_the_next_run(run, fired):
    Path("mixed.rules").write_text(RULES + "nonsense\n" * 30)
    done = run(rules="mixed.rules", check=True)
    assert "logs/refused.log lists each" in done.stderr
    assert "2 loaded, 30 refused" in done.stdout
    assert fired() == [2, 1]
    assert len(Path("logs/refused.log").read_text().splitlines()) == 30
    run(check=True)
    assert not Path("logs/refused.log").exists()


def test_many_rules_that_fire_are_summed_up(run):
    rules = (f'alert udp any any -> any any (content:"probe"; sid:{n};)\n' for n in range(1, 29))
    Path("test.rules").write_text("".join(rules))
    assert re.search(r" 3 +3 more rules: see logs/stats.json", run(check=True).stdout)


def test_a_run_from_a_bundle_does_not_wait_for_the_compiler_to_load(weir, run, monkeypatch):
    weir("compile", "-S", "test.rules", "-o", "test.bundle", check=True)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = set(run(rules="test.bundle", check=True).stderr.split())
    assert "dfa_compiler.bundle" in imported
    assert not imported & {"numpy", "dfa_compiler.rules", "dfa_compiler.nic", "dfa_compiler.host"}
