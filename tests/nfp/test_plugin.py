"""On the card's double, the plugin gives the alerts and the verdicts of the dpdk target."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from control_plane.host_policy import host_policy
from control_plane.p4_entries import encode_entries
from control_plane.pipeline_entries import group_entries, settings_entry, wire_entries
from control_plane.policy_inputs import compile_policy_for, read_policy
from dfa_compiler.bundle import compile_rules
from targets.nfp.images import running_placement
from targets.nfp.placement import PlacementError
from targets.nfp.rehearsal import Load, Options, rehearse
from tests.nfp import traffic
from tests.streams.traffic import Traffic
from tests.support.connection import CLIENT
from tests.support.engines import flows_and_sids, read_alerts, read_stats, run_weir
from tests.support.frames import ACK, FIN
from tests.support.pcap import read_pcap, write_packets, write_pcap
from tests.support.rule_sets import parse_all

RULES = traffic.RULES
STREAM_RULES = Path(__file__).parents[1] / "streams/own.rules"
LONGEST_FRAME = 9000


def load_of(path, generation=0, before_frame=0, enforce=False):
    rules = parse_all(path)
    compiled = compile_rules(rules, len(rules))
    entries = [settings_entry(enforce, generation), *wire_entries(2)]
    entries += group_entries(compiled, generation)
    return Load(compiled, encode_entries(entries), before_frame=before_frame)


def each_alert(alerts):
    return sorted((alert.time, alert.sid, sorted(alert.flow)) for alert in alerts)


class Reference:
    """A capture, and what the dpdk target makes of it."""

    def __init__(self, rules, capture, enforce=False, policy=None):
        self.capture, self.enforce, self.logs = capture, enforce, capture.with_suffix(".logs")
        self.load = load_of(rules, enforce=enforce)
        self.forwarded = capture.with_suffix(".out")
        flags = ["-w", self.forwarded, *["--ips"] * enforce, *["--policy", policy] * bool(policy)]
        self.alerts = run_weir(rules, capture, self.logs, *flags)
        self.stats = read_stats(self.logs)

    def rehearse(self, double, logs, loads=None, **options):
        options = Options(midstream=self.enforce, **options)
        stats = rehearse(double, loads or [self.load], self.capture, logs, options)
        return read_alerts(logs), stats

    def assert_the_same(self, double, logs, **options):
        alerts, stats = self.rehearse(double, logs, **options)
        assert each_alert(alerts) == each_alert(self.alerts)
        assert list(read_pcap(logs / "forwarded.pcap")) == list(read_pcap(self.forwarded))
        return stats


@pytest.fixture(scope="module")
def tap(tmp_path_factory):
    frames = traffic.mixed_frames(random.Random(1))
    reference = Reference(RULES, write_pcap(tmp_path_factory.mktemp("tap") / "in.pcap", frames))
    assert {alert.sid for alert in reference.alerts} == {1, 2, 3, 4, 5, 6}
    return reference


@pytest.fixture(scope="module")
def inline(tmp_path_factory):
    frames = traffic.mixed_frames(random.Random(2), phrases=[*traffic.PHRASES, traffic.ATTACK])
    capture = write_pcap(tmp_path_factory.mktemp("inline") / "in.pcap", frames)
    reference = Reference(RULES, capture, enforce=True)
    assert reference.stats["outcomes"]["denied"] and reference.stats["nic"]["bad_checksum"]
    return reference


@pytest.mark.parametrize("mac_checks", [True, False])
def test_inline_verdicts_and_counters(mac_checks, inline, double, tmp_path):
    stats = inline.assert_the_same(double(), tmp_path, mac_checks=mac_checks)
    assert stats["stages"] == inline.stats["stages"]
    assert stats["card"]["split_frames"] > 50
    for name in "flows", "bad_checksum", "fragments", "early_segments", "followed":
        assert stats["nic"][name] == inline.stats["nic"][name] > 0


@pytest.mark.parametrize("enforce", [False, True])
def test_streams_with_every_mishap(enforce, double, tmp_path):
    rng = random.Random(3)
    streams = Traffic(rng, enforce)
    for rule in parse_all(STREAM_RULES):
        streams.add_dialogue([rule])
    packets = [packet for packet in streams.packets() if len(packet.payload) < LONGEST_FRAME]
    reference = Reference(STREAM_RULES, write_packets(tmp_path / "in.pcap", packets), enforce)
    assert len(reference.alerts) > 20
    stats = reference.assert_the_same(double(), tmp_path)
    assert stats["nic"]["contradictions"] == reference.stats["nic"]["contradictions"] > 0


def test_threads_that_share_flows(tap, double, tmp_path):
    alerts, stats = tap.rehearse(double(), tmp_path, threads=216)
    assert flows_and_sids(alerts) == flows_and_sids(tap.alerts)
    assert stats["card"]["thread_switches"] > 100 * stats["packets"]
    assert stats["nic"]["flows"] == tap.stats["nic"]["flows"]
    assert stats["nic"]["verdicts_lost"] == stats["nic"]["fetches_short"] == 0


def test_threads_let_no_attack_through_and_drop_nothing_else(inline, double, tmp_path):
    def cut_flows(forwarded):
        """Each TCP flow that lost a segment."""
        kept = {frame for _, frame in read_pcap(forwarded)}
        return {flow for frame, flow in flow_of.items() if frame not in kept}

    flows = traffic.duplex_flows(random.Random(2), 18, [*traffic.PHRASES, traffic.ATTACK])
    flow_of = {packet.frame(): packet.flow for flow in flows for packet in flow}
    inline.rehearse(double(), tmp_path, threads=48)
    attacks = {alert.flow for alert in inline.alerts if alert.sid == 7}
    assert cut_flows(tmp_path / "forwarded.pcap") == cut_flows(inline.forwarded) == attacks


def test_a_fin_that_overtakes_its_data_hides_nothing(double, tmp_path):
    rng, packets = random.Random(5), []
    request = b"GET /wizard.php HTTP/1.1\r\nHost: a\r\n\r\n"
    for number in range(24):
        ends = traffic.connection(rng, number, port=80)
        data = request if number % 2 else traffic.filler(rng, 20) + traffic.WORD
        packets += ends.handshake()
        packets += (ends.packet(CLIENT, at, data[at : at + 9]) for at in range(0, len(data), 9))
        packets.append(ends.packet(CLIENT, len(data), flags=FIN | ACK))
    reference = Reference(RULES, write_packets(tmp_path / "in.pcap", packets), enforce=True)
    alerts, stats = reference.rehearse(double(), tmp_path, threads=16)
    assert len(reference.alerts) == 24 and stats["nic"]["early_segments"]
    assert flows_and_sids(alerts) == flows_and_sids(reference.alerts)
    forwarded = [frame for _, frame in read_pcap(tmp_path / "forwarded.pcap")]
    assert sorted(forwarded) == sorted(packet.frame() for packet in packets)


@pytest.fixture(scope="module")
def reloads(tap, tmp_path_factory):
    """Three more generations. Their other rules never match, but renumber every table."""
    loads, rules = [tap.load], tmp_path_factory.mktemp("reloads") / "more.rules"
    for generation in 1, 2, 3:
        others = (
            f'alert tcp 10.{generation}.0.0/16 any -> any any (content:"{letter}#{generation}~z"; '
            f"sid:{100 + number};)\n"
            for number, letter in enumerate("aeijqstuvx"[: 3 * generation])
        )
        rules.write_text("".join(others) + RULES.read_text())
        loads.append(load_of(rules, generation, generation * tap.stats["packets"] // 5))
    return loads


@pytest.mark.parametrize("threads", [1, 48])
def test_reloads_under_traffic(threads, tap, reloads, double, tmp_path):
    alerts, _ = tap.rehearse(double(), tmp_path, reloads, threads=threads)
    assert flows_and_sids(alerts) == flows_and_sids(tap.alerts)


def test_a_match_across_a_reload(double, tmp_path):
    """A word of the new rules, and one of both, each begun under the old. One is retired."""
    old, new = tmp_path / "old.rules", tmp_path / "new.rules"
    rule = 'alert tcp any any -> any any (content:"{}"; sid:{};)\n'.format
    old.write_text(rule("kept-word", 1) + rule("retired-word", 2))
    new.write_text(rule("added-word", 3) + rule("kept-word", 1))
    before, after = [], []
    for number, word in enumerate([b"kept-word", b"retired-word", b"added-word"]):
        ends = traffic.connection(random.Random(number), number)
        before += [*ends.handshake(), ends.packet(CLIENT, 0, word[:-2])]
        after.append(ends.packet(CLIENT, len(word) - 2, word[-2:]))
    reference = Reference(new, write_packets(tmp_path / "in.pcap", before + after))

    loads = [load_of(old), load_of(new, 1, len(before))]
    alerts, _ = reference.rehearse(double(), tmp_path, loads)
    assert each_alert(alerts) == each_alert(reference.alerts)
    assert [alert.sid for alert in alerts] == [1, 3]


def test_big_endian_with_the_cards_own_images(inline, tap, reloads, double, tmp_path):
    card = double(big_endian=True)
    stats = inline.assert_the_same(card, tmp_path / "inline")
    assert stats["stages"] == inline.stats["stages"]
    alerts, _ = tap.rehearse(card, tmp_path / "threads", reloads, threads=16)
    assert flows_and_sids(alerts) == flows_and_sids(tap.alerts)


def test_what_a_small_firmware_lacks_falls_to_the_host(tap, double, tmp_path):
    stats = tap.assert_the_same(double(features=()), tmp_path)
    assert stats["host_packets"] > tap.stats["host_packets"]


def test_accesses_are_counted_by_region(tap, double, tmp_path):
    card = tap.assert_the_same(double(), tmp_path)["card"]
    areas, accesses = card["areas"], card["accesses"]
    assert accesses["cls"] == areas["weir_cls_rows"] > areas["weir_imem_rows"] > 0
    assert accesses["ctm"] == areas["weir_ctm_rows"] + areas["packet_front"]
    assert sum(accesses.values()) == sum(areas.values())
    assert areas["weir_ctm_rows"] and areas["packet_back"]


def test_time_with_the_pools_lock_is_counted(double, tmp_path):
    """Ten blocks are taken, with a few accesses to IMEM for each. A datagram takes none."""

    def held(packets):
        capture = write_packets(tmp_path / "in.pcap", packets)
        options = Options(latencies=(0, 0, 1, 0))
        return rehearse(double(), [load], capture, tmp_path, options)["card"]["pool_lock_cycles"]

    load, ends = load_of(RULES), traffic.connection(random.Random(1), 1)
    stream = [ends.packet(CLIENT, at, bytes(1024)) for at in range(0, 10_240, 1024)]
    assert 10 * 4 <= held([*ends.handshake(), *stream]) <= 11 * 20
    assert held([traffic.datagram(0, bytes(800))]) == 0


def test_the_lanes_reads_overlap(double, tmp_path):
    """UDP's rows are all in EMEM. If each lookup waited for itself, it would cost one latency."""
    packets = [traffic.datagram(0, bytes(800))] * 20
    capture = write_packets(tmp_path / "in.pcap", packets)
    options = Options(latencies=(0, 0, 0, 1))
    card = rehearse(double(), [load_of(RULES)], capture, tmp_path, options)["card"]
    assert card["areas"]["weir_tables"] > 20 * 800
    assert card["waited_cycles"] < 20 * 800 / 2


def test_the_firmware_says_what_it_was_built_for(double, tmp_path):
    card, capture = double(), write_pcap(tmp_path / "in.pcap", [])
    firmware = rehearse(card, [load_of(RULES)], capture, tmp_path)["card"]["firmware"]
    running = running_placement(card.placement.card, firmware)
    assert running == replace(card.placement, features=("classifiers",))
    for change, complaint in [
        ({"format": 0}, "not finished starting"),
        ({"format": 2}, "another release"),
        ({"clock_mhz": 633}, "another card"),
    ]:
        with pytest.raises(PlacementError, match=complaint):
            running_placement(card.placement.card, firmware | change)


def test_classifiers(double, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text(
        r"""
        classifiers: {number: 'Xing=\d+!', words: 'jackdaw.{7}sphinx'}
        policy:
          - {match: {classifier: number}, action: deny}
          - {match: {classifier: words}, action: mark, dscp: af41}
        """
    )
    flows = traffic.duplex_flows(random.Random(4), 10, traffic.PHRASES[1:4])
    packets = [packet for flow in flows for packet in flow]
    reference = Reference(RULES, write_packets(tmp_path / "in.pcap", packets), True, policy)
    forwarded = {frame for _, frame in read_pcap(reference.forwarded)}
    assert reference.stats["outcomes"]["denied"] and forwarded - {it.frame() for it in packets}

    compiled = compile_policy_for(read_policy(policy), reference.load.rules, None)
    entries = [entry for entry, _ in compiled.entries]
    load = replace(
        reference.load,
        entries=reference.load.entries + encode_entries(entries),
        classifiers=compiled.classifier_image(),
        host_policy=host_policy(entries),
    )
    reference.assert_the_same(double(), tmp_path, loads=[load])
