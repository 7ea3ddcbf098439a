"""--policy on a capture, where all of it is loaded before the first packet."""

import contextlib
import functools
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from control_plane import classifier_log
from control_plane.drivers.interface import Change, Digest, Driver, Operation
from control_plane.files import refuse_to_overwrite
from control_plane.host_policy import host_policy
from control_plane.policy.compiler import CompiledPolicy
from control_plane.policy_inputs import compile_policy_for, read_policy
from control_plane.settings import RunSettings
from control_plane.terminal import warn
from dfa_compiler.bundle import CompiledRules
from p4src.p4info import weir_schema


class CapturePolicy:
    def __init__(self, settings: RunSettings) -> None:
        self._settings = settings
        self._policy = read_policy(settings.policy)
        if settings.write:
            refuse_to_overwrite(settings.write, "a block list", self._policy.files)

    @contextlib.contextmanager
    def applied_to(self, rules: CompiledRules) -> Iterator[dict[str, Any]]:
        """Yields options for `run_capture`, and afterwards logs the classifiers' matches."""
        compiled = compile_policy_for(self._policy, rules, None)
        for warning in compiled.warnings:
            warn(warning)
        options = {
            "classifiers": compiled.classifier_image(),
            "host_policy": host_policy(entry for entry, _ in compiled.entries),
            "configure": functools.partial(install_policy, compiled),
        }
        if not compiled.log_classes:
            yield options
            return

        layout = weir_schema().digests[classifier_log.MATCH_DIGEST]
        # The host matcher has eve.json to itself until it ends.
        with tempfile.TemporaryFile(dir=self._settings.log_dir) as matches:

            def log(digest: Digest, nanoseconds: int, frame_number: int) -> None:
                if digest.id == layout.id:
                    report = dict(zip(layout.field_widths, digest.values, strict=True))
                    matches.writelines(
                        classifier_log.records(
                            report,
                            compiled,
                            nanoseconds,
                            enforced=self._settings.ips,
                            frame_number=frame_number,
                        )
                    )

            yield {**options, "on_digest": log}
            matches.seek(0)
            with self._settings.eve_path.open("ab") as eve:
                shutil.copyfileobj(matches, eve)


def install_policy(compiled: CompiledPolicy, driver: Driver) -> None:
    limits = weir_schema().meters["limits"].id
    for meter in compiled.meters:
        driver.set_meters(limits, meter.indices, meter.rates)
    for number, session in compiled.clone_sessions.items():
        driver.set_clone_session(number, session)
    driver.write([Change(Operation.INSERT, entry) for entry, _ in compiled.entries])
