"""`weir run -i` in a namespace, and the programs at the ends of its wire."""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import grpc

from control_plane.live.service import call
from control_plane.p4runtime.addresses import open_channel
from tests.live.network import DEADLINE, SERVER, wait_until

WEIR = Path(sysconfig.get_path("scripts"), "weir")

RULES = """\
drop ip any any -> any any (msg:"Attack"; content:"an attack"; sid:1;)
alert ip any any -> any any (msg:"Notice"; content:"a notice"; sid:2;)
"""

NGINX = """\
daemon off; master_process off; user root; pid {folder}/nginx.pid; error_log {folder}/error.log;
events {{}}
http {{
    access_log {folder}/access.log;
    keepalive_requests 1000000;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 80; listen [::]:80; root {folder}; }}
}}
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Site(contextlib.ExitStack):
    """A test's files, and a place for run folders that no other test looks in."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        # pytest's folders have names too long for a socket.
        self.run_dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="weir")))
        self.environment = {**os.environ, "WEIR_RUN_DIR": str(self.run_dir)}
        self.callback(self._kill_orphans)
        self._count = 0
        self.write("test.rules", RULES)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def start(self, namespace, *flags, logs="logs", wait=True):
        self._count += 1
        instance = Instance(self, namespace, [*flags, "-l", logs], self._count, self.folder / logs)
        self.callback(instance.process.wait)
        self.callback(instance.process.kill)
        if wait:
            instance.wait_until_ready()
        return instance

    def inline(self, wire, rules, *flags, **options):
        ports = "-i", "a", "-i", "b"
        return self.start(wire.middle, *ports, "--ips", "-S", rules, *flags, **options)

    def command(self, *arguments, namespace=None, check=True):
        words = [WEIR, *map(str, arguments)]
        done = subprocess.run(
            namespace.command(*words) if namespace else words,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=5 * DEADLINE,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def nginx(self, namespace, name="www"):
        """Returns the folder that it serves, which also holds its access.log."""
        folder = self.folder / name
        folder.mkdir()
        (folder / "index.html").write_text(name)
        (folder / "nginx.conf").write_text(NGINX.format(folder=folder))
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        namespace.popen(program, "-e", folder / "error.log", "-c", folder / "nginx.conf")
        namespace.wait_for_listener(80)
        return folder

    def _kill_orphans(self):
        for path in self.run_dir.glob("*/*.pid"):
            with contextlib.suppress(OSError, ValueError):
                pid = int(path.read_text())
                if os.fsencode(self.run_dir) in Path(f"/proc/{pid}/cmdline").read_bytes():
                    os.kill(pid, signal.SIGKILL)
                    wait_until(lambda pid=pid: not is_running(pid))


class Instance:
    def __init__(self, site, namespace, flags, number, logs):
        self._site, self._namespace, self.logs = site, namespace, logs
        self._out, self._err = (site.folder / f"weir-{number}.{end}" for end in ("out", "err"))
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = namespace.popen(
                WEIR, "run", *flags, cwd=site.folder, env=site.environment, stdout=out, stderr=err
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.stderr
            return "weir: ready" in self.stderr

        wait_until(is_ready, "Weir to be ready", 3 * DEADLINE)

    def command(self, *arguments, **options):
        return self._site.command(*arguments, namespace=self._namespace, **options)

    def status(self):
        """As `weir status --json`, without the time that a command takes to start."""
        namespace = Path(self._namespace.path).stat().st_ino

        def ask():
            for path in self._site.run_dir.glob(f"{namespace}-*/p4runtime.sock"):
                with contextlib.suppress(grpc.RpcError), open_channel(str(path)) as channel:
                    return call(channel, "Status", DEADLINE)
            return None

        return wait_until(ask, "the control plane")

    def stats(self):
        return self.status()["stats"]

    def tables(self, *names):
        return json.loads(self.command("tables", *names, "--json").stdout)

    def wait_for_host(self, state):
        wait_until(lambda: self.stats()["host_state"] == state, f"the host to be {state}")

    def alerts(self, name="eve.json"):
        *lines, _ = (self.logs / name).read_text().split("\n")
        return list(map(json.loads, lines))

    def sids(self, name="eve.json"):
        return [each["alert"]["signature_id"] for each in self.alerts(name)]

    def stop(self, number=signal.SIGTERM, status=0):
        """Returns stats.json."""
        self.process.send_signal(number)
        assert self.process.wait(DEADLINE) == status, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return json.loads((self.logs / "stats.json").read_text())


def curl(wire, path="/", *flags, host=SERVER, **options):
    url = f"http://{host}{path}"
    return wire.client.run("curl", "-sS", "--noproxy", "*", *flags, url, **options)


def connect(wire, port):
    """Returns both ends of a new TCP connection."""
    listener = wire.server.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((SERVER, port))
    listener.listen()
    client = wire.client.socket()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.connect((SERVER, port))
    server, _ = listener.accept()
    listener.close()
    server.settimeout(DEADLINE)
    return client, server


def has_data(connection):
    return bool(select.select([connection], [], [], 0)[0])


def frames_at(packet_socket):
    """Those that have arrived so far."""
    frames = []
    while has_data(packet_socket):
        frames.append(packet_socket.recv(1 << 17))
    return frames


def mac_of(namespace):
    return json.loads(namespace.run("ip", "-j", "link", "show", "dev", "eth0").stdout)[0]["address"]


class Datagrams:
    """One UDP flow across the wire."""

    MARKER = b"nothing but a marker"

    def __init__(self, wire, port=9000):
        self.receiver = wire.server.socket(kind=socket.SOCK_DGRAM)
        self.receiver.bind((SERVER, port))
        self.sender = wire.client.socket(kind=socket.SOCK_DGRAM)
        self.sender.connect((SERVER, port))

    def deliver(self, *payloads):
        """Returns those that arrive. A flow keeps its order, so a last marker ends the wait."""
        for payload in (*payloads, self.MARKER):
            self.sender.send(payload)
        return list(iter(lambda: self.receiver.recv(65536), self.MARKER))

    def passes(self, payload):
        return self.deliver(payload) == [payload]
