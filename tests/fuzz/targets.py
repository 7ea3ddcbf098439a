"""The fuzzing targets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dfa_compiler.protocols import Service
from tests.fuzz import rules, seeds
from tests.fuzz.capture_seeds import captures
from tests.protocols import http_cases, test_dns, test_ftp, test_mail, test_smb, test_ssh, test_tls


@dataclass(frozen=True)
class Target:
    sources: str
    """The files that it is meant to cover, as patterns with spaces between them."""
    seeds: Callable[[], Iterable[bytes]]
    acts: str = ""
    """The letters of story.py that it allows."""
    generations: tuple[str, ...] = ()
    policy: Path | None = None
    program: str = "fuzz_story"


def _protocol(folder, port, cases, *services):
    return Target(
        f"host_fullmatch/protocols/{folder}/*",
        partial(seeds.dialogues, cases, port),
        "SsSsRrPpJjC",
        (rules.for_protocols(*services),),
    )


_TWO_GENERATIONS = rules.ENGINE, rules.for_protocols(Service.HTTP, Service.TLS)

TARGETS = {
    "capture": Target("capture/[glpr]*.c capture/window.*", captures, program="fuzz_capture"),
    "engine": Target(
        "microc/* targets/dpdk/p4/program.c targets/dpdk/checksum.c",
        seeds.engine,
        "FSsRrPpJjCWGH",
        _TWO_GENERATIONS,
        rules.POLICY,
    ),
    "host-header": Target(
        "microc/host_link.c microc/steering.c host_fullmatch/suspect.c host_fullmatch/window.c "
        "host_fullmatch/sequencer.c host_fullmatch/history.c",
        seeds.host_header,
        "TTTFSsRrPpJjWGH",
        _TWO_GENERATIONS,
    ),
    "slow-path": Target("host_fullmatch/slow_path/*", seeds.slow_path, "FFFFW", (rules.ATTACKS,)),
    "http": _protocol("http", 80, http_cases.CASES, Service.HTTP),
    "dns": _protocol("dns", 53, test_dns.CASES, Service.DNS),
    "tls": _protocol("tls", 443, test_tls.CASES, Service.TLS),
    "ssh": _protocol("ssh", 22, test_ssh.CASES, Service.SSH),
    "ftp": _protocol("ftp", 21, test_ftp.CASES, Service.FTP),
    "smtp": _protocol("mail", 25, test_mail.CASES, Service.SMTP),
    "smb": _protocol("smb", 445, test_smb.CASES, Service.SMB, Service.DCERPC),
    "bundle": Target(
        "*layout.c targets/hosted/tables.c targets/dpdk/sieve_making.c "
        "host_fullmatch/database.c host_fullmatch/lexicon.c",
        seeds.bundle,
        "DSsRrP",
        (rules.ENGINE,),
        rules.POLICY,
    ),
}

PROPERTIES = {
    "rules": "tests/rules/test_properties.py",
    "regexes": "tests/classifiers/test_damaged_patterns.py",
    "policy": "tests/policy/test_damaged_files.py",
    "bundle-file": "tests/fuzz/test_bundle_file.py",
}
"""The targets that Hypothesis runs."""
