"""The steps that change the machine and the card. Each notes in the record what is to be undone."""

import re
import shutil

from control_plane.agilio.memory import CardMemory
from control_plane.agilio.ports import ports_in
from control_plane.agilio.record import Record, design_path
from control_plane.agilio.sdk import DEVICE, ToolError, not_understood
from control_plane.errors import CommandError
from targets.nfp import images
from targets.nfp.cards import CARDS
from targets.nfp.deploy import machine
from targets.nfp.deploy.firmware import Firmware
from targets.nfp.deploy.options import KERNEL, Options
from targets.nfp.deploy.shell import RemediedError, Shell
from targets.nfp.placement import Placement

SERVICE = "nfp-sdk6-rte"
SERVICE_LOG = f"/var/log/{SERVICE}.log"

_LARGEST_MTU = "9216"


class Loader:
    def __init__(self, shell: Shell, options: Options, earlier: Record | None) -> None:
        self._shell, self._options, self._sdk = shell, options, options.sdk
        self.record = Record(
            options.placement.card.name,
            options.sdk,
            str(options.folder),
            options.lowest_priority_wins,
            swapped_driver=bool(earlier and earlier.swapped_driver),
            started_service=bool(earlier and earlier.started_service),
            is_loaded=bool(earlier and earlier.is_loaded),
        )

    def prepare(self) -> None:
        shell, sdk = self._shell, self._sdk
        remedy = (
            f"read `dmesg` and {SERVICE_LOG}; nothing else may be using the nfp driver. "
            "Behind a prefix, start the SDK's run-time server yourself"
        )
        with shell.step("prepare the card", remedy):
            shell.say("Unless the nfp driver has these parameters already:")
            if shell.is_dry or not machine.has_driver_for_sdk():
                self._note(swapped_driver=True)
                # The stock driver gives the SDK no way to the card.
                shell.do_if_possible(sdk.command("nfp-nffw", "unload", *DEVICE), "nfp-nffw")
                shell.do(["modprobe", "-r", "nfp"])
                shell.do(["modprobe", "nfp", *machine.DRIVER_PARAMETERS])
            shell.say("Unless the SDK's run-time server answers already:")
            if shell.is_dry or not self._server_answers():
                self._note(started_service=True)
                shell.do([*sdk.prefix, "systemctl", "start", SERVICE], "systemctl")
            shell.show(sdk.command("rtecli", "version"))
            if not shell.is_dry:
                shell.retry(lambda: sdk.run("rtecli", "version"))
            shell.say("That server takes commands from anyone: firewall TCP port 20206.")
            self._check_model(shell.do_if_possible(sdk.command("nfp-hwinfo"), "nfp-hwinfo"))

    def load(self, firmware: Firmware) -> Placement:
        """Returns what the firmware says that it was built for."""
        shell, sdk, options = self._shell, self._sdk, self._options
        remedy = (
            f"read {SERVICE_LOG}, and see that CARD= and FIRMWARE= fit the card and this release"
        )
        with shell.step("load the firmware", remedy):
            self._note(is_loaded=True)
            loading = sdk.command(
                "rtecli", "design-load", "-f", firmware.image, "-p", firmware.design
            )
            shell.do(loading, "rtecli")
            listing = shell.do(sdk.command("rtecli", "ports", "list"), "rtecli")
            shell.say("Weir reads _weir_firmware with nfp-rtsym until the plugin has started.")
            if shell.is_dry:
                return options.placement
            if not ports_in(listing):
                raise not_understood("rtecli ports list", listing)
            shutil.copyfile(firmware.design, design_path())
            self._note(card_ports=ports_in(listing))
            memory = CardMemory(sdk, options.folder)
            return images.running_placement(options.placement.card, shell.retry(memory.started))

    def bind(self, count: int) -> None:
        shell, driver = self._shell, self._options.bind
        remedy = "read `dmesg`. BIND=kernel needs no DPDK driver"
        with shell.step("bind the VFs", remedy):
            if driver != KERNEL:
                shell.do(["modprobe", driver])
            bind = self._bring_up if driver == KERNEL else self._give_to_dpdk
            self._note(host_ports=[bind(number) for number in range(count)])

    def _bring_up(self, number: int) -> str:
        shell = self._shell
        name = (
            f"vf0_{number}" if shell.is_dry else shell.retry(lambda: machine.vf_interface(number))
        )
        # With an address of its own, the kernel would talk on the host matcher's link.
        shell.do(["ip", "link", "set", "dev", name, "addrgenmode", "none"])
        shell.do(["ip", "link", "set", "dev", name, "mtu", _LARGEST_MTU, "up"])
        return name

    def _give_to_dpdk(self, number: int) -> str:
        shell, driver = self._shell, self._options.bind
        if shell.is_dry:
            address = f"$VF{number}"
            shell.say(
                f"{address} is the PCI address of the card's virtfn{number}, made by the load."
            )
        else:
            address = shell.retry(lambda: machine.vf_address(number))
        self._note(bound=[*self.record.bound, address])
        shell.do([machine.DEVBIND, "-b", driver, address])
        # It ends with 0 also when it has declined.
        if not shell.is_dry and machine.driver_of(address) != driver:
            raise CommandError(f"{address} is not bound to {driver}")
        return address

    def _server_answers(self) -> bool:
        try:
            self._sdk.run("rtecli", "version")
        except ToolError:
            return False
        return True

    def _check_model(self, hardware: str) -> None:
        parts = set(re.findall(r"AMDA\d{4}", hardware))
        fitting = [card for card in CARDS.values() if card.sku and card.sku[:8] in parts]
        if fitting and self._options.placement.card not in fitting:
            raise RemediedError(f"this is an {fitting[0].product}", f"give CARD={fitting[0].name}")

    def _note(self, **facts: object) -> None:
        vars(self.record).update(facts)
        if not self._shell.is_dry:
            self.record.save()
