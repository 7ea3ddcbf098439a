"""What NIC and host are loaded with."""

from pathlib import Path

from control_plane.capture_policy import install_policy
from control_plane.control_socket import Script
from control_plane.drivers.dpdk import DpdkDriver
from control_plane.host_matcher import HostMatcher
from control_plane.host_policy import host_policy
from control_plane.p4_entries import encode_entries
from control_plane.pipeline_entries import group_entries, initial_entries, wire_entries
from control_plane.policy_inputs import compile_policy_for, read_policy
from dfa_compiler.bundle import compile_rules
from dfa_compiler.model import SourceFile
from dfa_compiler.protocols import TRAITS, Buffer, Service
from dfa_compiler.rules import load_rules
from dfa_compiler.rules.keywords.buffers import _STICKY

ENGINE = (Path(__file__).parent / "engine.rules").read_text()
POLICY = Path(__file__).parent / "engine.yaml"
ATTACKS = 'drop ip any any -> any any (content:"attack"; sid:1;)'

_PORTS = ["left", "right", "collector", "honeypot"]

# Each protocol's other keywords, and rules that alert often, so that its messages are described.
_MORE = {
    Service.HTTP: [
        "http.method; bsize:>0;",
        "flow:to_client; http.header; bsize:>0;",
        'http.user_agent; url_decode; compress_whitespace; dotprefix; content:"evil";',
        'http.header; header_lowercase; strip_pseudo_headers; content:"evil";',
        'http.cookie; base64_decode; base64_data; content:"evil";',
    ],
    Service.TLS: [
        "tls.random; bsize:>0;",
        "tls.cert_subject; bsize:>0;",
        "tls.version:1.0;",
        "ssl_state:client_keyx;",
        "tls.cert_chain_len:>2;",
    ],
    Service.DNS: ["dns.opcode:0;"],
    Service.SSH: ["ssh.proto; bsize:>0;", "ssh.hassh.server; bsize:>0;"],
    Service.SMTP: ["file.name; bsize:>0;", 'content:"QUIT";', 'content:"|0a|.|0d|";'],
    Service.FTP: ["ftpbounce;", 'content:"LIST";'],
}


def for_protocols(*services):
    """Rules that search all of each buffer, for a word that it seldom has."""
    rules = []
    for service in services:
        buffers = [buffer for buffer in Buffer if service in TRAITS[buffer].services]
        keywords = [_STICKY[buffer].split()[0] for buffer in buffers if buffer in _STICKY]
        searches = [f'{keyword}; content:"evil";' for keyword in keywords]
        for options in ['content:"attack";', *searches, *_MORE.get(service, [])]:
            rules.append(f"alert {service.name.lower()} any any -> any any ({options}")
    return "".join(f"{rule} sid:{sid};)\n" for sid, rule in enumerate(rules, 1))


def _compiled(text):
    loaded = load_rules([SourceFile("fuzz.rules", text.encode())], {})
    assert not loaded.refused, loaded.refused
    return compile_rules(loaded.rules, loaded.total)


def write_setup(folder, texts, policy_path):
    """Writes the requests that load each text as a generation, and the first one's images."""
    generations = [_compiled(text) for text in texts]
    first = generations[0]
    policy = compile_policy_for(read_policy(policy_path), first, _PORTS)
    classifiers = policy.classifier_image()

    script = Script()
    nic, host = DpdkDriver(script), HostMatcher(script)
    for generation, rules in enumerate(generations):
        nic.load_bank(generation, rules.nic_tables, classifiers)
        host.load_bank(generation, rules.host_database)
    nic.write_encoded(initial_entries(first, enforce=False))
    nic.write_encoded(encode_entries([wire_entries(2)[1], *group_entries(generations[-1], 1)]))
    install_policy(policy, nic)
    host.set_policy(host_policy(entry for entry, _ in policy.entries))

    (folder / "requests").write_bytes(b"".join(script.parts))
    (folder / "tables").write_bytes(first.nic_tables)
    (folder / "classifiers").write_bytes(classifiers)
    (folder / "database").write_bytes(first.host_database)
