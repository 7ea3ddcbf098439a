"""What each classtype stands for: the standard classes, and those of a classification.config."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.record import record
from dfa_compiler.rules.text import logical_lines, readable

CLASSIFICATION_FILE = "classification.config"
LOWEST_PRIORITY = 255


@record
class Classification:
    description: str
    priority: int


UNCLASSIFIED = Classification("", 3)

# Dashboards match on these descriptions, so they are spelled as every rule set spells them.
_STANDARD = {
    "attempted-admin": ("Attempted Administrator Privilege Gain", 1),
    "attempted-dos": ("Attempted Denial of Service", 2),
    "attempted-recon": ("Attempted Information Leak", 2),
    "attempted-user": ("Attempted User Privilege Gain", 1),
    "bad-unknown": ("Potentially Bad Traffic", 2),
    "client-side-exploit": ("Known client side exploit attempt", 1),
    "coin-mining": ("Crypto Currency Mining Activity Detected", 2),
    "command-and-control": ("Malware Command and Control Activity Detected", 1),
    "credential-theft": ("Successful Credential Theft Detected", 1),
    "default-login-attempt": ("Attempt to login by a default username and password", 2),
    "denial-of-service": ("Detection of a Denial of Service Attack", 2),
    "domain-c2": ("Domain Observed Used for C2 Detected", 1),
    "exploit-kit": ("Exploit Kit Activity Detected", 1),
    "external-ip-check": ("Device Retrieving External IP Address Detected", 2),
    "file-format": ("Known malicious file or file based exploit", 1),
    "icmp-event": ("Generic ICMP event", 3),
    "inappropriate-content": ("Inappropriate Content was Detected", 1),
    "malware-cnc": ("Known malware command and control traffic", 1),
    "misc-activity": ("Misc activity", 3),
    "misc-attack": ("Misc Attack", 2),
    "network-scan": ("Detection of a Network Scan", 3),
    "non-standard-protocol": ("Detection of a non-standard protocol or event", 2),
    "not-suspicious": ("Not Suspicious Traffic", 3),
    "policy-violation": ("Potential Corporate Privacy Violation", 1),
    "protocol-command-decode": ("Generic Protocol Command Decode", 3),
    "pup-activity": ("Possibly Unwanted Program Detected", 2),
    "rpc-portmap-decode": ("Decode of an RPC Query", 2),
    "sdf": ("Sensitive Data", 2),
    "shellcode-detect": ("Executable code was detected", 1),
    "social-engineering": ("Possible Social Engineering Attempted", 2),
    "string-detect": ("A suspicious string was detected", 3),
    "successful-admin": ("Successful Administrator Privilege Gain", 1),
    "successful-dos": ("Denial of Service", 2),
    "successful-recon-largescale": ("Large Scale Information Leak", 2),
    "successful-recon-limited": ("Information Leak", 2),
    "successful-user": ("Successful User Privilege Gain", 1),
    "suspicious-filename-detect": ("A suspicious filename was detected", 2),
    "suspicious-login": ("An attempted login using a suspicious username was detected", 2),
    "system-call-detect": ("A system call was detected", 2),
    "targeted-activity": ("Targeted Malicious Activity was Detected", 1),
    "tcp-connection": ("A TCP connection was detected", 4),
    "trojan-activity": ("A Network Trojan was detected", 1),
    "unknown": ("Unknown Traffic", 3),
    "unsuccessful-user": ("Unsuccessful User Privilege Gain", 1),
    "unusual-client-port-connection": ("A client was using an unusual port", 2),
    "web-application-activity": ("access to a potentially vulnerable web application", 2),
    "web-application-attack": ("Web Application Attack", 1),
}

_ENTRY = re.compile(
    r"config\s+classification\s*:\s*([\w-]+)\s*,([^,]+),\s*([0-9]{1,3})\s*(?:#.*)?", re.IGNORECASE
)


def is_classification(source: SourceFile) -> bool:
    return PurePath(source.name).name.lower() == CLASSIFICATION_FILE


def read_classifications(sources: Iterable[SourceFile]) -> dict[str, Classification]:
    """By lower-case name. A later definition replaces an earlier or a standard one."""
    classes = {name: Classification(*entry) for name, entry in _STANDARD.items()}
    for source in filter(is_classification, sources):
        for number, line in logical_lines(source.data):
            entry = _ENTRY.fullmatch(line)
            if not entry or int(entry[3]) > LOWEST_PRIORITY:
                raise CompileError(
                    f"{source.name}:{number}: expected 'config classification: "
                    f"NAME,DESCRIPTION,PRIORITY' with a priority of at most {LOWEST_PRIORITY}"
                )
            classes[entry[1].lower()] = Classification(readable(entry[2].strip()), int(entry[3]))
    return classes
