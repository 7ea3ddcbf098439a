"""What sysfs says of the card, and whether this machine has all that a deployment needs."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from control_plane.agilio import sdk
from control_plane.dpdk_target import find_program
from control_plane.errors import CommandError
from targets.nfp.deploy.options import KERNEL, Options
from targets.nfp.deploy.shell import RemediedError

DEVBIND = "dpdk-devbind.py"
DRIVER_PARAMETERS = ("nfp_dev_cpp=1", "nfp_pf_netdev=0")

_NETRONOME = "0x19ee"
_SDK_REMEDY = (
    "install Netronome's P4 SDK 6.1, or say where it is with SDKDIR= or SDK_PREFIX=. "
    "DRY_RUN=1 shows the commands without it"
)


def _sysfs() -> Path:
    return Path(os.environ.get("WEIR_SYSFS") or "/sys")


def _device(address: str) -> Path:
    return _sysfs() / "bus/pci/devices" / address


def find_card() -> Path:
    """The first, which the SDK calls card 0."""
    for device in sorted(_device("").glob("*")):
        if (device / "vendor").read_text().strip() == _NETRONOME and not (
            device / "physfn"
        ).exists():
            return device
    raise RemediedError("this machine has no Agilio card", "look for it with `lspci -d 19ee:`")


def vf_address(number: int) -> str:
    link = find_card() / f"virtfn{number}"
    if not link.exists():
        raise RemediedError(
            f"the card has no VF {number}",
            "turn SR-IOV on in the BIOS, and raise NUM_VFS in nfp-sdk6-rte.service",
        )
    return link.resolve().name


def vf_interface(number: int) -> str:
    for interface in (_device(vf_address(number)) / "net").glob("*"):
        return interface.name
    raise CommandError(f"VF {number} has no network interface")


def driver_of(address: str) -> str | None:
    link = _device(address) / "driver"
    return link.resolve().name if link.exists() else None


def has_driver_for_sdk() -> bool:
    for name, _, value in (each.partition("=") for each in DRIVER_PARAMETERS):
        path = _sysfs() / "module/nfp/parameters" / name
        if not path.exists() or path.read_text().strip() not in (value, "NY"[int(value)]):
            return False
    return True


def check_sdk(chosen: sdk.Sdk, tools: Sequence[str]) -> None:
    for tool in tools:
        path = chosen.path(tool)
        if not chosen.prefix:
            if not os.access(path, os.X_OK):
                raise RemediedError(f"the SDK's {tool} is not at {path}", _SDK_REMEDY)
            continue
        try:
            sdk.run([*chosen.prefix, "test", "-x", path], chosen.prefix[0])
        except sdk.ToolError as error:
            cause = f"the SDK's {tool} is not at {path} behind the prefix ({error})"
            raise RemediedError(cause, _SDK_REMEDY) from None


def check_machine(options: Options) -> None:
    """Changes nothing."""
    tools = ["rtecli", "nfp-rtsym", "nfp-mem", "nfp-nffw"]
    check_sdk(options.sdk, tools if options.image else ["nfp4build", *tools])
    card = find_card()
    if not os.access(card, os.W_OK):
        raise RemediedError("loading a card needs root", "run it with sudo")
    find_program()

    packages = {"modprobe": "kmod", "modinfo": "kmod"}
    packages |= {"ip": "iproute2"} if options.bind == KERNEL else {DEVBIND: "dpdk"}
    for command, package in packages.items():
        if not shutil.which(command):
            raise RemediedError(f"{command} is missing", f"install the package {package}")
    if not has_driver_for_sdk() and not _driver_serves_sdk():
        raise RemediedError(
            "the kernel's nfp driver has no parameter nfp_dev_cpp, which the SDK needs",
            "install Netronome's own driver (nfp-drv-kmods)",
        )
    if options.bind == "vfio-pci" and not (card / "iommu_group").exists():
        raise RemediedError(
            "vfio-pci needs an IOMMU",
            "boot with intel_iommu=on or amd_iommu=on, or use BIND=kernel",
        )
    pools = (_sysfs() / "kernel/mm/hugepages").glob("*/nr_hugepages")
    if options.bind != KERNEL and not any(int(each.read_text()) for each in pools):
        raise RemediedError(
            "DPDK needs huge pages for a card's VFs",
            "run `sysctl vm.nr_hugepages=512`, or use BIND=kernel",
        )


def _driver_serves_sdk() -> bool:
    try:
        return "nfp_dev_cpp" in sdk.run(["modinfo", "-p", "nfp"], "modinfo")
    except sdk.ToolError:
        return False
