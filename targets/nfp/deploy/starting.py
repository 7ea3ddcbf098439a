"""Starts `weir run --target nfp`, whose control plane is the only writer of the card's tables."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from control_plane import pipeline_entries
from control_plane.agilio import memory
from control_plane.agilio.card import ONLY_FOR_THE_HOST, TABLES_FAILURE
from control_plane.agilio.design import Design
from control_plane.agilio.ports import assign_ports, is_card_port
from control_plane.agilio.rules import RuleMaker
from control_plane.agilio.sdk import last_lines
from control_plane.agilio.tables import rule_arguments
from control_plane.errors import CommandError
from control_plane.live.loadout import Loadout
from control_plane.settings import RunSettings
from targets.nfp import images
from targets.nfp.deploy.options import Options, weir_command
from targets.nfp.deploy.shell import Shell, StepError, as_line

_TABLES_STEP = "write the tables and read them back"
_POLL_SECONDS = 0.05
_READY = "weir: ready"
_LIKELY_PORTS = ("p0", "p1", *(f"v0.{number}" for number in range(64)))


def start(
    shell: Shell,
    options: Options,
    arguments: Sequence[str],
    settings: RunSettings,
    loadout: Loadout,
) -> None:
    log, command = settings.log_dir.absolute() / "weir.log", weir_command(arguments)
    step = "start the host matcher and the control plane"
    remedy = f"read {log}. If DPDK refuses the VFs, use BIND=kernel. Until then no traffic passes"
    with shell.step(step, remedy):
        shell.say(f"The control plane is to {_TABLES_STEP}, before any traffic passes.")
        shell.show(command, f" >{as_line([str(log)])} 2>&1 &")
        if shell.is_dry:
            shell.say(
                "It runs these, with the build's own names and the card's addresses and ports:"
            )
            for each in _table_commands(options, settings, loadout):
                shell.say(f"  {as_line(options.sdk.command(*each))}")
            return
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as file:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
            )
        shell.say(_wait_until_ready(process, log))


def _wait_until_ready(process: subprocess.Popen[bytes], log: Path) -> str:
    """Each of its own waits has a limit."""
    try:
        while True:
            has_ended = process.poll() is not None
            lines = log.read_text(errors="replace").splitlines()
            if has_ended:
                break
            for line in lines:
                if line.startswith(_READY):
                    return line
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        process.terminate()
        raise
    for line in lines:
        if TABLES_FAILURE in line:
            remedy = (
                "`make test-card` finds what Weir assumes wrongly of the SDK. No traffic passes"
            )
            raise StepError(_TABLES_STEP, line.partition(TABLES_FAILURE)[2], remedy)
    raise CommandError(last_lines("\n".join(lines)) or "`weir run` ended, and said nothing")


def _table_commands(
    options: Options, settings: RunSettings, loadout: Loadout
) -> Iterator[Sequence[str]]:
    placement, design = options.placement, Design.expected()
    secret = images.settings_write(midstream=False, trust_checksums=False, send_everything=False)
    bank = images.bank_writes(placement, 0, 1, loadout.rules.nic_tables, loadout.classifiers)
    yield "rtecli", "config-reload", "-c", "$NO_ENTRIES"
    yield memory.LISTING
    for write in secret, *bank:
        yield memory.write_arguments("$WORDS", f"<{write.symbol}+{write.offset:#x}>")
        yield memory.read_arguments(write.symbol, len(write.data), write.offset)

    entries = [
        pipeline_entries.settings_entry(settings.ips, 0),
        pipeline_entries.failure_entry(settings),
        *pipeline_entries.group_entries(loadout.rules, 0),
        *(each.entry for each in loadout.compiled_policy.entries),
    ]
    yield "rtecli", "config-reload", "-c", "$ALL_ENTRIES"
    for table in dict.fromkeys(it.table for it in entries if it.table not in ONLY_FOR_THE_HOST):
        yield "rtecli", "-j", "tables", "list-rules", "-t", design.table(table)

    known = dict.fromkeys([*_LIKELY_PORTS, *filter(is_card_port, settings.ports)])
    ports = assign_ports(settings.ports, list(known), placement.host_vfs)
    maker = RuleMaker(design, ports, lowest_wins=options.lowest_priority_wins)
    for entry in pipeline_entries.wire_entries(len(ports)) if settings.ips else ():
        yield rule_arguments("add", design.table(entry.table), maker.rule(entry))
