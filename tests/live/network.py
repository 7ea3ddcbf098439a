"""Network namespaces joined by veth pairs. Nothing here touches the machine's own network."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

DEADLINE = 60
CLONE_NEWNET = 0x40000000
ETH_P_ALL = 3
SO_RCVBUFFORCE = 33
SOL_PACKET, PACKET_IGNORE_OUTGOING = 263, 23

CLIENT, SERVER = "10.9.0.1", "10.9.0.2"
CLIENT6, SERVER6 = "fd09::1", "fd09::2"


def wait_until(condition, what="the condition", deadline=DEADLINE):
    """Returns the condition's first true value."""
    end = time.monotonic() + deadline
    while not (value := condition()):
        assert time.monotonic() < end, f"waited {deadline} s for {what}"
        time.sleep(0.02)
    return value


def why_unavailable():
    if os.geteuid() != 0:
        return "live ports need root, for network namespaces"
    probe = ["unshare", "--net", "ip", "link", "add", "type", "veth"]
    done = subprocess.run(probe, capture_output=True, text=True)
    return done.returncode and f"cannot make a namespace with a veth pair: {done.stderr.strip()}"


class Namespace:
    """It has no name, so it cannot clash with another, and it ends with its last process."""

    def __init__(self):
        hold = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
        self._holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline(), "unshare failed"
        self.pid = self._holder.pid
        self.path = f"/proc/{self.pid}/ns/net"
        self._processes = []
        self._sockets = []
        self.ip("link set lo up")

    def command(self, *arguments):
        """The program keeps the pid of the process that runs this."""
        return ["nsenter", f"--net={self.path}", *map(str, arguments)]

    def run(self, *arguments, check=True, **options):
        defaults = {"capture_output": True, "text": True, "timeout": DEADLINE}
        done = subprocess.run(self.command(*arguments), **{**defaults, **options})
        assert not check or done.returncode == 0, f"{arguments}: {done.stderr}"
        return done

    def popen(self, *arguments, **options):
        """Its process group is killed when the namespace closes."""
        process = subprocess.Popen(self.command(*arguments), start_new_session=True, **options)
        self._processes.append(process)
        return process

    def ip(self, *lines):
        self.run("ip", "-batch", "-", input="\n".join(lines) + "\n")

    def call(self, function, *arguments):
        """Runs the function on a thread that is inside the namespace."""

        def inside():
            with open(self.path) as file:  # noqa: PTH123
                assert ctypes.CDLL(None).setns(file.fileno(), CLONE_NEWNET) == 0
            return function(*arguments)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(inside).result()

    def socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM, protocol=0):
        made = self.call(socket.socket, family, kind, protocol)
        made.settimeout(DEADLINE)
        self._sockets.append(made)
        return made

    def packet_socket(self, interface="eth0"):
        """Sends whole frames, and receives those that arrive."""
        made = self.socket(socket.AF_PACKET, socket.SOCK_RAW)
        made.setsockopt(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
        made.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 32 << 20)
        made.bind((interface, ETH_P_ALL))
        return made

    def wait_for_carrier(self, interface):
        show = "ip", "link", "show", "dev", interface
        wait_until(lambda: "state UP" in self.run(*show).stdout, interface)

    def wait_for_listener(self, port):
        wait_until(lambda: self.run("ss", "-Hltn", f"sport = :{port}").stdout, f"port {port}")

    def close(self):
        for each in self._sockets:
            each.close()
        for process in self._processes:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with process:
                pass
        with self._holder:
            self._holder.kill()


class Network(contextlib.ExitStack):
    def namespace(self):
        made = Namespace()
        self.callback(made.close)
        return made

    def attach(self, middle, port, *addresses, mtu=1500):
        """A new namespace whose `eth0` has the addresses, and leads to `port` in the middle.

        Offloads are as the kernel sets them. Neither end sends anything unasked, except that an
        IPv6 address announces itself.
        """
        end = self.namespace()
        middle.ip(
            f"link add name {port} mtu {mtu} type veth peer name eth0 mtu {mtu} netns {end.pid}",
            f"link set dev {port} addrgenmode none",
            f"link set dev {port} up",
        )
        end.ip(
            "link set eth0 addrgenmode none",
            *(f"address add {each} dev eth0 {'nodad' * (':' in each)}" for each in addresses),
            "link set eth0 up",
        )
        for side, name in (middle, port), (end, "eth0"):
            side.wait_for_carrier(name)
        return end

    def wire(self, mtu=1500, ipv6=False):
        middle = self.namespace()
        client = self.attach(middle, "a", f"{CLIENT}/24", *[f"{CLIENT6}/64"] * ipv6, mtu=mtu)
        server = self.attach(middle, "b", f"{SERVER}/24", *[f"{SERVER6}/64"] * ipv6, mtu=mtu)
        return Wire(self, client, middle, server)


@dataclass
class Wire:
    """client (eth0) - (a) middle (b) - (eth0) server. Weir runs in the middle."""

    network: Network
    client: Namespace
    middle: Namespace
    server: Namespace

    def attach(self, port, *addresses):
        """A further end, such as a collector or a honeypot."""
        return self.network.attach(self.middle, port, *addresses)
