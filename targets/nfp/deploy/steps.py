"""A deployment's steps, in their order. All that can be checked comes before the first change."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from control_plane.agilio.design import Design
from control_plane.agilio.ports import assign_ports
from control_plane.agilio.record import Record, find_record
from control_plane.agilio.target import check_settings
from control_plane.live.loadout import Loadout, Order, build, sources_of
from control_plane.live.tls import tls_from
from control_plane.p4runtime.addresses import check_address
from control_plane.policy_inputs import read_policy
from control_plane.terminal import warn
from targets.nfp import images
from targets.nfp.deploy import machine, starting
from targets.nfp.deploy.firmware import Firmware, provide_firmware
from targets.nfp.deploy.loading import Loader
from targets.nfp.deploy.options import Options, settings_of
from targets.nfp.deploy.shell import RemediedError, Shell
from targets.nfp.deploy.undoing import release_card

INTERRUPTION = "loading firmware interrupts all traffic through the card, and forgets its flows"
TAP_RACE = (
    "without `ips: true` a card can miss an attack, since it may inspect a packet before the one "
    "that it answers; docs/agilio.md has more"
)


def check_machine(shell: Shell, options: Options) -> None:
    with shell.step("check the machine", "run `make`, and try again"):
        shell.say("Weir looks for the SDK, the card, root, the nfp driver and what the VFs need.")
        if not shell.is_dry:
            machine.check_machine(options)


class Deployment:
    def __init__(self, shell: Shell, options: Options, arguments: Sequence[str]) -> None:
        """`arguments` are those of `weir`."""
        self._shell, self._options, self._arguments = shell, options, arguments
        self.settings = settings_of(arguments)

    def run(self) -> None:
        check_machine(self._shell, self._options)
        loadout = self.compile_rules()
        self.load(self.provide_firmware(loadout))
        self.start(loadout)

    def compile_rules(self) -> Loadout:
        settings, placement = self.settings, self._options.placement
        remedy = "correct the rules, the policy or CONFIG=, or choose other FEATURES= or BANK_MIB="
        with self._shell.step("check the rules and the policy", remedy):
            check_settings(settings)
            if settings.p4runtime:
                check_address(settings.p4runtime, tls_from(vars(settings)))
            sources, policy = sources_of(settings), read_policy(settings.policy)
            with tempfile.TemporaryDirectory() as folder:
                # `weir run` tells of the refusals, and keeps their list.
                loadout = build(Order(sources, policy, settings.ports, Path(folder, "refused")), [])
            rules = loadout.rules
            redirects = any(it.entry.table == "honeypots" for it in loadout.compiled_policy.entries)
            if redirects and not (placement.honeypots or self._options.image):
                raise RemediedError("the policy redirects to a honeypot", "give HONEYPOTS=1")
            images.bank_writes(placement, 0, 1, rules.nic_tables, loadout.classifiers)
            self._shell.say(f"{rules.loaded:,} of {rules.total:,} rules load, and fit the card.")
            return loadout

    def provide_firmware(self, loadout: Loadout) -> Firmware:
        firmware = provide_firmware(self._shell, self._options)
        if not self._shell.is_dry:
            with self._shell.step("check the firmware", "build it again, or change the policy"):
                design = Design.read(firmware.design)
                for each in loadout.compiled_policy.entries:
                    design.action(each.entry.table, each.entry.action)
        return firmware

    def load(self, firmware: Firmware) -> Record:
        shell = self._shell
        warn(f"{INTERRUPTION}. New rules need only `weir reload`")
        if not self.settings.ips:
            warn(TAP_RACE)
        if earlier := find_record():
            release_card(shell, earlier)
        loader = Loader(shell, self._options, earlier)
        loader.prepare()
        host_vfs = loader.load(firmware).host_vfs
        loader.bind(host_vfs)
        if not shell.is_dry:
            with shell.step("choose the ports", "set `ports` in CONFIG=, or raise NUM_VFS"):
                names = self.settings.ports
                ports = assign_ports(names, loader.record.card_ports, host_vfs)
                shell.say(", ".join(f"{a} is {b}" for a, b in zip(names, ports, strict=True)))
        return loader.record

    def start(self, loadout: Loadout) -> None:
        starting.start(self._shell, self._options, self._arguments, self.settings, loadout)
