"""The commands reach an instance from another namespace, with client certificates."""

import subprocess

from tests.live.instance import Datagrams

ADDRESS = "10.8.0.1"


def certify(site, name):
    """A certificate that is its own authority."""
    command = (
        f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} "
        f"-addext subjectAltName=IP:{ADDRESS} -keyout {name}.key -out {name}.pem"
    )
    subprocess.run(command.split(), cwd=site.folder, check=True, capture_output=True)
    return "--tls-cert", f"{name}.pem", "--tls-key", f"{name}.key"


def test_a_remote_operator(site, wire):
    office = wire.attach("office", "10.8.0.2/24")
    wire.middle.ip(f"address add {ADDRESS}/24 dev office")
    server, client, stranger = (certify(site, name) for name in ("server", "client", "stranger"))
    address = "--p4runtime", f"{ADDRESS}:9559"
    site.inline(wire, "test.rules", *address, *server, "--tls-ca", "client.pem")

    def remote(*words):
        flags = *address, "--tls-ca", "server.pem"
        return site.command(*words, *flags, namespace=office, check=False)

    site.write("policy.yaml", "policy: [{match: {sid: 2}, action: deny}]")
    flow = Datagrams(wire)
    assert remote("policy", "apply", "policy.yaml", *stranger).returncode == 1
    assert flow.passes(b"a notice")
    assert remote("policy", "apply", "policy.yaml", *client).returncode == 0
    assert not flow.passes(b"a notice")
    assert "run the command there" in remote("reload", "-S", "test.rules", *client).stderr
