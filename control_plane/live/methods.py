"""The control plane's side of `weir status`, `flows`, `reload` and `policy apply`."""

import base64
import threading
from collections import Counter
from pathlib import Path

from control_plane.classifier_log import protocol_name
from control_plane.compilation import describe_load
from control_plane.dpdk_target import merge_stats
from control_plane.drivers.interface import Driver
from control_plane.errors import CommandError
from control_plane.live.deployment import Deployment
from control_plane.live.host_keeper import HostKeeper
from control_plane.live.memory import return_freed_memory
from control_plane.live.run_folder import ROLES, RunFolder
from control_plane.live.service import Message, Method
from control_plane.p4runtime.switch import Switch
from control_plane.policy.loading import load_policy
from control_plane.settings import RunSettings
from p4src.p4info import weir_tables


class Methods:
    def __init__(
        self,
        folder: RunFolder,
        settings: RunSettings,
        switch: Switch,
        driver: Driver,
        host: HostKeeper,
        deployment: Deployment,
    ) -> None:
        self._folder, self._settings, self._switch = folder, settings, switch
        self._driver, self._host, self._deployment = driver, host, deployment
        self._driver_lock = threading.Lock()

    def by_name(self) -> dict[str, Method]:
        return {
            "Status": lambda *_: self.current_status(),
            "Flows": self._flows,
            "Reload": self._reload,
            "ApplyPolicy": self._apply_policy,
        }

    def current_status(self) -> Message:
        settings, active = self._settings, self._deployment.active
        with self._driver_lock:
            nic_stats = self._driver.stats()
        tables = [name for name, table in weir_tables().items() if table.fields]
        return {
            "ports": list(settings.ports),
            "ips": settings.ips,
            "workers": settings.workers,
            "host_failure": settings.host_failure,
            "flow_table_full": settings.flow_table_full,
            "log_dir": str(settings.log_dir),
            "p4runtime": [
                f"unix:{self._folder.p4runtime_socket}",
                *filter(None, [settings.p4runtime]),
            ],
            "pids": {role: self._folder.pid_of(role) for role in ROLES},
            "generation": self._deployment.generation,
            "rules": {
                "paths": list(map(str, active.sources.rules)),
                "loaded": active.rules.loaded,
                "refused": active.rules.total - active.rules.loaded,
                "read_at": active.built,
            },
            "policy": active.sources.policy_name,
            "tables": {name: len(self._switch.entries(name)) for name in tables},
            "stats": merge_stats(nic_stats, self._host.stats()),
        }

    def _flows(self, request: Message, _notes: list[str]) -> Message:
        with self._driver_lock:
            flows = self._driver.flows(request["limit"])
        return {"flows": [{**flow, "proto": protocol_name(flow["proto"])} for flow in flows]}

    def _reload(self, request: Message, notes: list[str]) -> Message:
        paths = list(map(Path, request["paths"]))
        try:
            generation, loadout = self._deployment.reload(paths, request["variables"], notes)
        finally:
            return_freed_memory()
        return {"generation": generation, "rules": describe_load(loadout.rules)}

    def _apply_policy(self, request: Message, notes: list[str]) -> Message:
        def read(path: Path) -> bytes:
            if str(path) not in request["files"]:
                raise CommandError(f"{path}: was not sent with the policy")
            return base64.b64decode(request["files"][str(path)])

        name, dry_run = request["name"], request["dry_run"]
        try:
            policy = load_policy(Path(name), read)
            plan, flips = self._deployment.apply(name, policy, notes, dry_run=dry_run)
        finally:
            return_freed_memory()
        tables: dict[str, Counter[str]] = {}
        for change in plan.changes:
            tables.setdefault(change.entry.table, Counter())[change.operation.name.lower()] += 1
        return {
            "tables": tables,
            "meters": len(plan.meters),
            "classifiers": flips,
        }
