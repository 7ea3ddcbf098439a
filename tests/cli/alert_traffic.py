"""Rules and traffic that raise one alert of each kind."""

import struct
from dataclasses import replace

from tests.slow_path import layers
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.frames import ICMP, ICMPV6, UDP, Packet

PACKET_RULES = r"""
alert tcp any any -> any any (msg:"Split"; flow:established; content:"hello"; classtype:trojan-activity; metadata:tag a, cve 1; sid:1; rev:2;)
alert udp any any -> any any (msg:"Tagged"; content:"tagged"; target:src_ip; gid:7; sid:2;)
alert udp any any -> any any (msg:"Six"; content:"six"; sid:3;)
alert icmp any any -> any any (msg:"Ping"; itype:8; sid:4;)
alert icmp any any -> any any (msg:"Pong"; itype:0; sid:5;)
alert icmp any any -> any any (msg:"Pong six"; itype:129; sid:6;)
alert udp any any -> any any (msg:"Bystander"; content:"evil"; priority:1; sid:7;)
drop udp any any -> any any (msg:"Evil"; content:"evil"; sid:8;)
alert tcp any any -> any any (msg:"Packet"; dsize:4; content:"pong"; sid:9;)
alert ip any any -> any any (msg:"Routing"; ip_proto:89; sid:10;)
alert ip any any -> any any (msg:"Unassigned"; ip_proto:200; sid:11;)
alert ip any any -> any any (msg:"SCTP"; ip_proto:132; sid:12;)
alert icmp any any -> any any (msg:"Redirect"; itype:5; sid:13;)
"""  # noqa: E501

PROTOCOL_RULES = r"""
alert http any any -> any any (msg:"Request"; http.uri; content:"/second"; sid:21;)
alert http any any -> any any (msg:"Response"; http.stat_code; content:"404"; sid:22;)
alert tls any any -> any any (msg:"Server name"; tls.sni; content:"tls.example"; sid:23;)
alert dns any any -> any any (msg:"Query"; dns.query; content:"example"; sid:24;)
alert tcp any any -> any any (msg:"Raw"; flow:established; content:"raw-marker"; sid:25;)
alert http any any -> any any (msg:"Bystander"; http.uri; content:"/evil"; sid:26;)
drop http any any -> any any (msg:"Evil"; http.user_agent; content:"evil"; sid:27;)
"""

BINARY = b'tagged "\\\t\r\n\x00\x1b\x7f\xff'
V6 = ("2001:db8::1", "2001:db8::a:2")


def packet_traffic():
    def datagram(port, sender, payload, **connection):
        flow = Connection(ports=(port, 7000), **connection)
        return flow.packet(sender, 0, payload, protocol=UDP)

    tags = {"vlans": (7, 300)}
    back = {"source": "192.0.2.1", "destination": "10.0.0.1"}
    return [
        *Connection().dialogue(
            (CLIENT, b"say hel"), (CLIENT, b"lo"), (SERVER, b"ping "), (SERVER, b"pong")
        ),
        datagram(40002, CLIENT, b"first", headers=tags),
        datagram(40002, SERVER, BINARY, headers=tags),
        datagram(40003, CLIENT, b"six", addresses=V6),
        Packet(protocol=ICMP, icmp_type=8, payload=b"abcd"),
        Packet(protocol=ICMP, icmp_type=0, payload=b"abcd", **back),
        Packet(protocol=ICMPV6, icmp_type=128, source=V6[0], destination=V6[1]),
        Packet(protocol=ICMPV6, icmp_type=129, source=V6[1], destination=V6[0]),
        datagram(40007, CLIENT, b"evil"),
        Packet(protocol=89, payload=b"route"),
        Packet(protocol=200, payload=b"other"),
        Packet(protocol=132, payload=struct.pack("!HH8x", 40012, 7000)),
        Packet(protocol=ICMP, icmp_type=5, icmp_code=1, **back),
    ]


LAYERED_RULE = 'alert udp any any -> any 7000 (msg:"Inside"; content:"well hidden"; sid:1;)'
LAYERS = [
    ("wire/pcap", lambda frame: [layers.mpls(frame)]),
    ("defrag", layers.cut),
    ("gre tunnel", lambda frame: [layers.plain_gre(frame)]),
    ("gre tunnel", lambda frame: layers.cut(layers.plain_gre(frame))),
    ("ipv6 tunnel", lambda frame: [layers.ip_in_ip(frame, layers.V6_ENDS)]),
    ("vxlan encapsulation", lambda frame: [layers.vxlan(frame)]),
    ("geneve encapsulation", lambda frame: [layers.geneve(frame)]),
]
"""The `pkt_src` of a frame that is wrapped in each way."""


def layered_traffic():
    inner = Packet(protocol=UDP, destination_port=7000, payload=b"this is well hidden")
    return [
        frame
        for port, (_, wrap) in enumerate(LAYERS, 40000)
        for frame in wrap(replace(inner, source_port=port).frame())
    ]


def request(path, agent=b"tester"):
    return b"GET %s HTTP/1.1\r\nHost: www.example\r\nUser-Agent: %s\r\n\r\n" % (path, agent)


def protocol_traffic():
    def response(status):
        return b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: 0\r\n\r\n" % status

    query = struct.pack("!6H", 77, 0x100, 1, 0, 0, 0) + b"\x03dns\x07example\0\0\x01\0\x01"
    return [
        *Connection(ports=(40021, 80)).dialogue(
            (CLIENT, request(b"/first")),
            (SERVER, response(b"200 OK")),
            (CLIENT, request(b"/second?a=%41")),
            (SERVER, response(b"404 Not Found")),
        ),
        *Connection(ports=(40023, 443)).dialogue((CLIENT, _client_hello(b"tls.example"))),
        Connection(ports=(40024, 53)).packet(CLIENT, 0, query, protocol=UDP),
        *Connection(ports=(40025, 80)).dialogue((CLIENT, request(b"/raw-marker"))),
        *Connection(ports=(40026, 80)).dialogue((CLIENT, request(b"/evil", b"evil")))[:-1],
    ]


def _client_hello(name):
    def sized(width, data):
        return len(data).to_bytes(width) + data

    server_name = b"\0\0" + sized(2, sized(2, b"\0" + sized(2, name)))
    hello = b"\3\3" + bytes(33) + sized(2, b"\xc0\x2f") + b"\1\0" + sized(2, server_name)
    return b"\x16\3\1" + sized(2, b"\1" + sized(3, hello))
