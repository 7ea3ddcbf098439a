"""On a whole message made for each raw rule of ET Open, Weir raises whatever Suricata does."""

import random

from dfa_compiler.model import Protocol
from tests.parity.trials import icmp, tcp, udp
from tests.support.connection import SERVER
from tests.support.endpoints import connection_for
from tests.support.engines import flows_and_sids, run_suricata, run_weir
from tests.support.pcap import write_packets
from tests.support.rule_sets import et_open_rules
from tests.support.witness_flows import flowbit_setters, header_fields_for, messages_for


def witness_packets(rule, setters, rng):
    connection, sender = connection_for(rule, rng, headers=header_fields_for(rule))
    messages = messages_for(rule, sender, setters, rng)
    if not messages:
        return []
    if rule.protocol is Protocol.ICMP:
        return icmp(messages[-1][1])(connection)
    if rule.protocol is Protocol.TCP:
        return tcp(*messages)(connection)
    # An exchange first, so that the flow is established and its client is known.
    return udp(b"?", (SERVER, b"!"), *messages)(connection)


def test_weir_raises_all_that_suricata_does(shared, raw_bundle, raw_rules_file, tmp_path):
    rng, rules = random.Random("witnesses"), et_open_rules(shared)
    setters = flowbit_setters(rules)
    packets = [packet for rule in rules for packet in witness_packets(rule, setters, rng)]
    capture = write_packets(tmp_path / "witnesses.pcap", packets)

    theirs = run_suricata(shared, raw_rules_file, capture, tmp_path / "suricata")
    ours = flows_and_sids(run_weir(raw_bundle, capture, tmp_path / "weir"))
    unfiltered = run_weir(raw_bundle, capture, tmp_path / "unfiltered", "--no-prefilter")

    assert len({alert.sid for alert in theirs}) >= 3500
    missed = [(alert.sid, alert.time) for alert in theirs if (alert.flow, alert.sid) not in ours]
    assert missed == []
    assert flows_and_sids(unfiltered) == ours
