"""The --tls flags, which a server and a client share."""

from collections.abc import Mapping
from typing import Any

from control_plane.errors import UsageError
from control_plane.p4runtime.addresses import Tls


def tls_from(settings: Mapping[str, Any]) -> Tls | None:
    files = [settings.get(name) for name in ("tls_cert", "tls_key", "tls_ca")]
    if not any(files):
        return None
    if not (all(files) and settings.get("p4runtime")):
        raise UsageError("TLS needs all of --p4runtime, --tls-cert, --tls-key and --tls-ca")
    return Tls(settings["tls_cert"], settings["tls_key"], settings["tls_ca"])
