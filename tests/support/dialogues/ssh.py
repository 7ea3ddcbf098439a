"""The two SSH banners."""

from dfa_compiler.protocols import Buffer
from tests.support.connection import CLIENT, SERVER
from tests.support.witness_plan import PAYLOAD


def exchange(plan):
    version = plan.value(Buffer.SSH_PROTO, default=b"2.0")
    software = plan.value(Buffer.SSH_SOFTWARE, default=b"Example")
    banners = dict.fromkeys((CLIENT, SERVER), b"SSH-2.0-Example\r\n")
    banners[plan.sender] = b"SSH-%s-%s\r\n" % (version, software)
    raw = plan.value(PAYLOAD, default=b"")
    if raw.startswith(b"SSH-"):
        banners[plan.sender], raw = raw + b"\r\n", b""
    return [*banners.items(), (plan.sender, raw)]
