"""A datagram ends where its UDP header says, whatever follows it in the IP packet."""

import pytest

from tests.support.engines import read_stats, run_weir
from tests.support.frames import UDP, Packet
from tests.support.pcap import write_pcap

UDP_HEADER = 14 + 20


@pytest.mark.parametrize("flags", [[], ["--ips"]], ids=str)
def test_a_trailer_does_not_hide_the_end_of_a_datagram(flags, tmp_path):
    rules = tmp_path / "test.rules"
    rules.write_text('drop udp any any -> any any (content:"attack"; endswith; dsize:6; sid:1;)\n')
    datagram = Packet(protocol=UDP, payload=b"attack").frame()[UDP_HEADER:][:14]
    headers = Packet(protocol=UDP, payload=b"attack" + b"trailer").frame()[:UDP_HEADER]
    capture = write_pcap(tmp_path / "in.pcap", [headers + datagram + b"trailer"])

    assert [alert.sid for alert in run_weir(rules, capture, tmp_path, *flags)] == [1]
    assert read_stats(tmp_path)["nic"]["bad_checksum"] == 0
