"""The probes that send frames. Each also passes on the software NIC, and is tested there."""

import json
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from scapy.layers.inet import IP, IPOption_NOP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt
from scapy.utils import RawPcapReader, wrpcap

from control_plane.agilio import sdk
from control_plane.agilio.memory import CardMemory
from examples.make_capture import traffic
from targets.nfp.deploy.options import weir_command
from targets.nfp.placement import WAYS
from targets.nfp.trial import inputs
from targets.nfp.trial.inputs import ATTACK, NOTICE, Sid
from targets.nfp.trial.report import EXAMPLES, NotProbedError, require
from targets.nfp.trial.rig import CLIENT, SERVER, Rig, padded

_CLIENT6, _SERVER6 = "2001:db8::1", "2001:db8::2"
_UDP_HEADERS = 42
_VXLAN_PORT, _VXLAN_HEADER = 4789, bytes.fromhex("0800000000000100")
_FLOW_COUNT = 300
_FLOWS_SYMBOL = "_weir_flows"
_LAST_SEEN_AT = 48
"""In struct weir_flow."""
_CLOCK_SLACK_SECONDS = 5
_PAUSE_SECONDS = 0.02


def _deny(rig: Rig, frames: list[bytes]) -> None:
    rig.expect(denied=frames, alerts={Sid.ATTACK: len(frames)})


def _need_cables(rig: Rig) -> None:
    if not rig.is_cabled:
        raise NotProbedError("Frames between VFs meet no MAC. Cable the card, and give CABLED=")


def examples(rig: Rig) -> str:
    folder, packets = rig.folder / "examples", list(traffic())
    capture, forwarded = folder / "in.pcap", folder / "out.pcap"
    folder.mkdir(exist_ok=True)
    wrpcap(str(capture), packets)
    run = ["run", "--ips", "-S", inputs.EXAMPLE_RULES, "-r", capture, "-w", forwarded, "-l", folder]
    sdk.run(weir_command(run), "weir")
    with RawPcapReader(str(forwarded)) as reader:
        passing = {bytes(frame) for frame, _ in reader}
    lines = (folder / "eve.json").read_text().splitlines()
    sids = {json.loads(line)["alert"]["signature_id"] for line in lines}

    frames = list(map(bytes, packets))
    for frame in frames:
        # One at a time, as an end would wait for its peer.
        if frame in passing:
            rig.expect([frame])
        else:
            rig.expect(denied=[frame])
    rig.wait(lambda: sids <= rig.alerts().keys(), lambda: f"Not all of {sorted(sids)} alerted")
    denied = sum(frame not in passing for frame in frames)
    return f"Of {len(frames)} frames the same {denied} were denied, and {len(sids)} rules alerted"


def metadata_headers(rig: Rig) -> str:
    rig.expect(rig.tcp(b"harmless"), rig.tcp(ATTACK), {Sid.ATTACK: 1})
    return "An attack was denied, and a harmless segment passed"


def headroom(rig: Rig) -> str:
    frames = [rig.udp(NOTICE + bytes(size)) for size in (0, 500, 1400)]
    rig.expect(frames, alerts={Sid.NOTICE: len(frames)})
    return "Suspects of three sizes went to the host, and came back whole"


def vfs(rig: Rig) -> str:
    frames = [rig.udp(NOTICE) for _ in range(64)]
    rig.expect(frames, alerts={Sid.NOTICE: len(frames)})
    return f"The suspects of {len(frames)} flows came back"


def transfers(rig: Rig) -> str:
    sizes = range(1380, 1412)
    _deny(rig, [frame for size in sizes for frame in rig.tcp(b"x" * size + ATTACK)])
    return f"A word was found at the end of {len(sizes)} long payloads"


def parser(rig: Rig) -> str:
    options = IP(src=CLIENT, dst=SERVER, options=[IPOption_NOP()] * 8)
    extended = IPv6(src=_CLIENT6, dst=_SERVER6) / IPv6ExtHdrDestOpt()
    _deny(rig, [rig.udp(ATTACK, options), rig.udp(ATTACK, extended)])
    before = rig.stats()["nic"]["malformed"]
    # Its header claims options that lie beyond the frame, even when that is padded.
    rig.send([rig.udp(b"", IP(src=CLIENT, dst=SERVER, ihl=15))])
    rig.settle()
    require(rig.stats()["nic"]["malformed"] == before + 1, "A cut header was not `malformed`")
    return (
        "Words behind IPv4 options and an IPv6 extension header alerted, and a cut header counted"
    )


def split(rig: Rig) -> str:
    def at(offset: int) -> bytes:
        return rig.udp(b"x" * (offset - _UDP_HEADERS) + ATTACK + b"x" * 40)

    # A frame from the wire is split at 888, and one from a VF before 512.
    _deny(rig, [at(offset) for offset in (*range(200, 520, 4), *range(870, 901))])
    tunnelled = [rig.udp(_VXLAN_HEADER + at(it), port=_VXLAN_PORT) for it in range(200, 520, 8)]
    _deny(rig, tunnelled)
    if not rig.is_cabled:
        raise NotProbedError("It holds for frames from VFs. Those from the wire need CABLED=")
    return "A word was found at each offset around the splits, also inside a tunnel"


def checksum_flags(rig: Rig) -> str:
    _need_cables(rig)
    before = rig.stats()["nic"]["bad_checksum"]
    frames = [rig.udp(b"x", IP(src=CLIENT, dst=SERVER, chksum=1)), rig.udp(b"x", chksum=1)]
    rig.expect(denied=[*frames, *rig.tcp(b"x", chksum=1)])
    counted = rig.stats()["nic"]["bad_checksum"] - before
    require(counted == 3, f"{counted} of 3 wrong checksums were counted")
    return "Wrong IPv4, UDP and TCP checksums were each counted and dropped"


def mac_command(rig: Rig) -> str:
    _need_cables(rig)
    rig.expect([rig.udp(b"harmless")])
    return "A frame left by the wire whole"


def copies(rig: Rig) -> str:
    rig.expect(frames := [rig.udp(inputs.COPIED)])
    rig.wait(lambda: padded(frames[0]) in rig.copies, lambda: "No copy reached the collector")
    return "A mirrored frame reached both the wire and the collector"


def island_copies(rig: Rig) -> str:
    frames = [frame for word in inputs.WORDS for frame in rig.tcp(word)]
    rig.expect(denied=frames, alerts={Sid.FIRST_WORD + n: 1 for n in range(len(frames))})
    return f"Each island has its copies, and {len(frames)} words with rows in every region alerted"


def host_writes(rig: Rig) -> str:
    rounds = 0
    _deny(rig, rig.tcp(ATTACK))
    for extra in b"weir-first", b"second-weir":
        rules = inputs.write_rules(rig.folder / "reloaded.rules", extra)
        with ThreadPoolExecutor(1) as thread:
            reloading = thread.submit(rig.weir, "reload", "-S", rules, inputs.EXAMPLE_RULES)
            while not reloading.done():
                _deny(rig, rig.tcp(ATTACK))
                rounds += 1
                time.sleep(_PAUSE_SECONDS)
            reloading.result()
        rig.expect(denied=rig.tcp(extra), alerts={Sid.FIRST_WORD + len(inputs.WORDS): 1})
    return f"Through two reloads each of {rounds} attacks was denied, and new rules held at once"


def ordering(rig: Rig) -> str:
    flows = [rig.tcp(b"one", b"two") for _ in range(_FLOW_COUNT)]
    before = rig.stats()["nic"]["flows"]
    rig.expect([frame for flow in flows for frame in flow])
    counted = rig.stats()["nic"]["flows"] - before
    # An interface's own chatter makes a few flows more.
    require(0 <= counted - len(flows) < 10, f"{len(flows)} flows were counted as {counted}")
    return f"A burst of {len(flows)} flows passed, and made {counted} entries"


def counters(rig: Rig) -> str:
    before = rig.stats()["stages"]["inspected"]
    rig.expect(frames := [rig.udp(b"harmless") for _ in range(50)])
    counted = rig.stats()["stages"]["inspected"] - before
    require(1 <= counted / len(frames) < 2, f"{len(frames)} frames were counted as {counted:,}")
    return f"{len(frames)} frames were counted as {counted}"


def clocks(rig: Rig) -> str:
    if rig.memory is None:
        raise NotProbedError("Only a card's flows can be read")
    frames = [rig.udp(b"harmless") for _ in range(_FLOW_COUNT)]
    # No flow has been reclaimed yet, so handles are given out in order.
    first, began = rig.stats()["nic"]["flows"] + 1, time.monotonic()
    rig.expect(frames)
    allowed = time.monotonic() - began + _CLOCK_SLACK_SECONDS
    spread = clock_spread(rig.memory, range(first, first + len(frames)))
    require(spread <= allowed, f"The flows of one burst were last seen {spread} s apart")
    return f"{len(frames)} flows of one burst were last seen within {spread} s"


def clock_spread(memory: CardMemory, handles: range) -> int:
    size = memory.listing()[_FLOWS_SYMBOL].size // (memory.firmware()["buckets"] * WAYS + 1)
    flows = memory.read(_FLOWS_SYMBOL, len(handles) * size, handles.start * size)
    seen = [int.from_bytes(flows[at : at + 4]) for at in range(_LAST_SEEN_AT, len(flows), size)]
    return max(seen) - min(seen)


def verdict_order(rig: Rig) -> str:
    before = rig.stats()["nic"]["verdicts_lost"]
    rig.expect(frames := rig.tcp(*[NOTICE + b"x" * 1000] * 200))
    lost = rig.stats()["nic"]["verdicts_lost"] - before
    require(not lost, f"{lost} verdicts were lost")
    return f"A burst of {len(frames)} suspects of one flow passed, and no verdict was lost"


def rule_syntax(rig: Rig) -> str:
    def sent_by(address: str) -> bytes:
        network = IPv6(src=address, dst=_SERVER6) if ":" in address else IP(src=address, dst=SERVER)
        return rig.udp(b"harmless", network)

    outside, inside = ["10.77.1.16", "2001:db8:bae::"], ["10.77.1.15", "2001:db8:bad:ffff::1"]
    rig.expect(list(map(sent_by, outside)), list(map(sent_by, inside)))
    return "An IPv4 and an IPv6 prefix each blocked up to its end, and no further"


def priorities(rig: Rig) -> str:
    guarded, bypassed = (
        rig.udp(ATTACK, IP(src=CLIENT, dst=server), inputs.CONTESTED_PORT)
        for server in (inputs.GUARDED_SERVER, SERVER)
    )
    rig.expect([bypassed])
    rig.send([guarded])
    rig.settle()
    require(not rig.count_arrived([guarded]), "The wrong entry won. Give the other PRIORITY=")
    return "Of two overlapping entries, the first of the policy won"


def meters(rig: Rig) -> str:
    frames = [rig.udp(inputs.LIMITED.ljust(1000 - _UDP_HEADERS)) for _ in range(200)]
    began = time.monotonic()
    rig.send(frames)
    rig.settle()
    allowed = inputs.BURST + inputs.RATE * (time.monotonic() - began)
    passed = 1000 * rig.count_arrived(frames)
    outcome = f"A burst of {inputs.BURST:,} bytes let {passed:,} through"
    require(inputs.BURST / 2 <= passed <= 2 * allowed, outcome)
    return outcome


def digests(rig: Rig) -> str:
    if not rig.has_classifiers:
        raise NotProbedError("This firmware has no classifiers")
    frames = [rig.udp(inputs.CLASSIFIED) for _ in range(5)]
    rig.expect(frames)
    rig.wait(
        lambda: rig.alerts("signature")["probe"] == len(frames),
        lambda: f"{rig.alerts('signature')['probe']} of {len(frames)} matches were logged",
    )
    return f"{len(frames)} matches of a classifier were logged"


PROBES: Mapping[str, Callable[[Rig], str]] = {
    "mac-command": mac_command,
    "metadata-headers": metadata_headers,
    "headroom": headroom,
    "vfs": vfs,
    EXAMPLES: examples,
    "transfers": transfers,
    "parser": parser,
    "split": split,
    "checksum-flags": checksum_flags,
    "copies": copies,
    "island-copies": island_copies,
    "ordering": ordering,
    "counters": counters,
    "clocks": clocks,
    "verdict-order": verdict_order,
    "rule-syntax": rule_syntax,
    "priorities": priorities,
    "meters": meters,
    "digests": digests,
    "host-writes": host_writes,
}
