"""Whatever a rule file holds, each rule is refused in one line, or loads and compiles."""

from hypothesis import given
from hypothesis import strategies as st

from dfa_compiler.bundle import compile_rules
from dfa_compiler.explanation import Explainer
from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.rules import load_rules
from tests.support.mutation import mutations, seeded

_ANY = "any any -> any any"
RULES = [
    'drop tcp [$HOME_NET,!10.1.0.0/16,::1/64] 1:9 <> 1.1.1.1-1.1.1.9 ![80,9:] (msg:"m"; sid:1;)',
    f'alert tcp {_ANY} (content:"abc|00|"; offset:1; depth:9; fast_pattern:0,1; sid:1;)',
    f'alert tcp {_ANY} (content:"a"; content:!"b"; distance:1; within:4; isdataat:!2; sid:1;)',
    f'alert udp {_ANY} (byte_extract:1,0,n,multiplier 2,align 4; content:"a"; depth:n; sid:1;)',
    f"alert tcp {_ANY} (byte_test:4,>,5,6,relative,little,bitmask 0x3; dsize:3<>9; sid:1;)",
    f"alert tcp {_ANY} (byte_test:2,=,5,6; byte_jump:2,0,multiplier 3,post_offset -1; sid:1;)",
    f"alert tcp {_ANY} (byte_math:bytes 1,offset 0,oper <<,rvalue 1,result m; isdataat:m; sid:1;)",
    f"alert tcp {_ANY} (flags:S+,12; ttl:1-9; seq:5; window:!7; fragoffset:>8; tos:1; sid:1;)",
    f"alert icmp {_ANY} (itype:<8; icmp_id:5; gid:3; rev:4; priority:2; metadata:a b; sid:1;)",
    f"pass tcp {_ANY} (flow:to_server; stream_size:both,<,9; flowbits:isset,a|b; sid:1;)",
    f"alert tcp {_ANY} (flowint:n,+,3; xbits:set,x,track ip_src,expire 9; bypass; sid:1;)",
    f"alert ip {_ANY} (ip_proto:>6; threshold:type both,track by_src,count 1,seconds 2; sid:1;)",
    f'alert http {_ANY} (http.uri; url_decode; pcre:"/^a(b|c){{2,3}}/i"; bsize:>4; sid:1;)',
    f'alert http {_ANY} (content:"a"; http_header; pcre:"/b/RH"; urilen:3<>9,raw; sid:1;)',
    f'alert http {_ANY} (file.data; base64_decode:bytes 9; base64_data; content:"a"; sid:1;)',
    f'alert dns {_ANY} (dns.query; xor:"0a"; pcrexform:"(a)"; content:"a"; dns.opcode:4; sid:1;)',
    f"alert tls {_ANY} (tls.version:1.2; tls.cert_chain_len:>2; requires:version >= 7.0; sid:1;)",
    'alert http (\nhttp_header:field host; /* c */ content:"a;b",nocase,depth 6;\nsid:1; # d\n)',
    'alert http (http_uri:path; regex:"a.b",relative; bufferlen:<9,relative; sid:1;)',
]
THRESHOLDS = [
    "suppress gen_id 1, sig_id 1, track by_src, ip [10.1.0.0/16,$DNS_SERVERS]",
    "threshold gen_id 1, sig_id 0, type limit, track by_src, count 1, seconds 60",
]


def check(files, variables):
    sources = [SourceFile(name, text.encode()) for name, text in files.items()]
    loaded = load_rules(sources, variables)
    assert all(it.reason.isprintable() and len(it.reason) < 400 for it in loaded.refused)
    if loaded.rules:
        assert compile_rules(loaded.rules, loaded.total).loaded == len(loaded.rules)
    return loaded


def test_the_samples_load_and_can_be_explained():
    for text in RULES:
        loaded = check({"a.rules": text}, {})
        assert loaded.refused == []
        explainer = Explainer(loaded.rules)
        assert all(map(str.isprintable, [*explainer.on_nic(0), *explainer.on_host(0)]))


@seeded(300)
@given(mutations(RULES))
def test_a_damaged_rule_takes_no_other_with_it(text):
    loaded = check({"a.rules": f"{text}\n\nalert tcp {_ANY} (sid:77;)"}, {})
    has_open_comment = any("/*" in refusal.reason for refusal in loaded.refused)
    assert has_open_comment or 77 in [rule.sid for rule in loaded.rules]


@seeded(100)
@given(mutations(THRESHOLDS), mutations(["[10.0.0.0/8,!10.1.0.0/16,::1]"]), st.booleans())
def test_damaged_settings_are_one_line_of_error(threshold, home, damages_home):
    files = {"a.rules": RULES[0], "threshold.config": "" if damages_home else threshold}
    try:
        check(files, {"HOME_NET": home} if damages_home else {})
    except CompileError as error:
        assert str(error).isprintable()
        assert str(error).startswith("variable " if damages_home else "threshold.config:")


@seeded(100)
@given(
    st.sampled_from(RULES[:-2]),
    st.sampled_from(["; ", ";", ";\t", " ; ", "; \\\n  "]),
    st.sampled_from(["", "\n", " # why\n", "\t\n\n"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]),
)
def test_untidiness_in_any_mix_changes_nothing(rule, separator, end, newline, encoding):
    text = f"# \u00e9\n{rule.replace('; ', separator).replace('sid', 'SID')}{end}"
    untidy = SourceFile("a.rules", text.replace("\n", newline).encode(encoding))
    assert load_rules([untidy], {}) == load_rules([SourceFile("a.rules", rule.encode())], {})
