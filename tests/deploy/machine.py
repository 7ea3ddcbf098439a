"""A machine with a card, in a folder. Its PATH has no real command that could change this one."""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from targets.nfp.symbols import ROOT
from tests.deploy.commands import COMMANDS, PF

SMALL = ("--flows=4000", "--store-mib=8", "--bank-mib=4")

_PROGRAM = """\
#!{python} -IS
import pathlib, sys
sys.path.insert(0, {here!r})
import commands
print(commands.execute(pathlib.Path({home!r}), *sys.argv))
"""


class Machine:
    def __init__(self, home, run_dir):
        self.home, self.run_dir, self.namespace = home, run_dir, None
        self.sdk, self.bin, self.build = home / "sdk", home / "bin", home / "build"
        self.card = home / "sys/bus/pci/devices" / PF
        for name in COMMANDS:
            is_sdk = name.startswith(("nfp", "rte"))
            folder = self.sdk / ("bin" if "-" in name else "p4/bin") if is_sdk else self.bin
            text = _PROGRAM.format(
                python=Path(sys.executable).resolve(),
                here=str(Path(__file__).parent),
                home=str(home),
            )
            self.write(folder / name, text).chmod(0o755)
        self.lend("env", "test")

        self.write(self.card / "vendor", "0x19ee\n")
        self.write(self.card.with_name("0000:00:01.0") / "vendor", "0x8086\n")
        (self.card / "iommu_group").mkdir()
        self.write("sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "512\n")
        self.write("sys/module/nfp/parameters/nfp_dev_cpp", "N\n")
        self.write("sys/module/nfp/parameters/nfp_pf_netdev", "Y\n")
        state = {"service": False, "design": None, "faults": [], "counts": {}, "digests": []}
        self.write("state.json", json.dumps({**state, "hardware": "assembly.partno=AMDA0097-0001"}))
        self.write("calls", "")
        # The real host matcher would look for the VFs on this machine's PCI bus.
        self.variables = {
            "PATH": str(self.bin),
            "WEIR_SYSFS": str(home / "sys"),
            "WEIR_RUN_DIR": str(run_dir),
            "WEIR_DPDK": str(self.bin / "weir-dpdk"),
            "WEIR_P4": "",
        }

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def lend(self, *names):
        for name in names:
            (self.bin / name).symlink_to(shutil.which(name))

    def connect(self, namespace):
        """Its VFs become veth pairs in a namespace, so that the real host matcher can have them."""
        self.namespace = namespace
        self.lend("nsenter", "ip")
        del self.variables["WEIR_DPDK"]
        for number in range(4):
            namespace.ip(
                f"link add vf0_{number} type veth peer name card{number} mtu 9216",
                f"link set card{number} addrgenmode none",
                f"link set card{number} up",
            )

    def flags(self):
        places = f"--sdk-dir={self.sdk}", f"--build-dir={self.build}", f"--log-dir={self.home}/logs"
        return [*SMALL, *places, *(["--bind=kernel"] if self.namespace else [])]

    def run(self, *words):
        command = self.namespace.command(*words) if self.namespace else list(map(str, words))
        environment = {**os.environ, **self.variables}
        done = subprocess.run(
            command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def make(self, target, *flags):
        module = ["targets.nfp.trial"] if target == "test-card" else ["targets.nfp.deploy", target]
        return self.run(sys.executable, "-m", *module, *self.flags(), *flags)

    def weir(self, *words):
        return self.run(Path(sys.executable).with_name("weir"), *words)

    @contextlib.contextmanager
    def changed(self):
        with (self.home / "state.json").open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield (state := json.load(file))
            file.seek(0)
            file.truncate()
            json.dump(state, file)

    def set(self, **members):
        with self.changed() as state:
            state.update(members)

    @property
    def state(self):
        with self.changed() as state:
            return state

    def rules(self, table):
        return [
            rule for rule in self.state["tables"][f"ingress::{table}"].values() if "match" in rule
        ]

    def default(self, table):
        data = self.state["tables"][f"ingress::{table}"]["default"]["action"].get("data", {})
        return {name: int(each["value"], 0) for name, each in data.items()}

    def memory(self, symbol, offset, size, data=None):
        with (self.home / "memory").open("r+b") as file:
            file.seek(self.state["symbols"][symbol][1] + offset)
            return file.write(data) if data else file.read(size)

    def calls(self, beginning=""):
        lines = (" ".join(json.loads(it)) for it in (self.home / "calls").read_text().splitlines())
        return [line for line in lines if line.startswith(beginning)]

    def is_as_found(self):
        has_access = (self.home / "sys/module/nfp/parameters/nfp_dev_cpp").read_text() == "Y\n"
        bound = list(self.card.parent.glob("*/driver"))
        left = list(self.run_dir.iterdir())
        return not (has_access or self.state["service"] or self.state["design"] or bound or left)
