"""--policy on a capture, where all of it is loaded before the first packet."""

import contextlib
import functools
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from control_plane import classifier_log
from control_plane.drivers.interface import Change, Digest, Driver, Operation
from control_plane.errors import CommandError
from control_plane.files import refuse_to_overwrite
from control_plane.host_policy import host_policy
from control_plane.policy.compiler import CompiledPolicy
from control_plane.policy_inputs import compile_policy_for, read_policy
from control_plane.settings import RunSettings
from control_plane.shared_log import SharedLog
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

        with tempfile.NamedTemporaryFile(dir=self._settings.log_dir, prefix=".weir-") as file:
            matches = _Matches(self._settings, compiled, Path(file.name))
            yield {**options, "on_digest": matches.keep}
            matches.append_to_eve()


class _Matches:
    """They wait in a file, since the host matcher has eve.json to itself until it ends."""

    def __init__(self, settings: RunSettings, compiled: CompiledPolicy, path: Path) -> None:
        self._settings, self._compiled, self._path = settings, compiled, path
        self._layout = weir_schema().digests[classifier_log.MATCH_DIGEST]
        self._waiting = SharedLog(path)
        self._loss: OSError | None = None

    def keep(self, digest: Digest, nanoseconds: int, frame_number: int) -> None:
        if digest.id == self._layout.id:
            report = dict(zip(self._layout.field_widths, digest.values, strict=True))
            lines = classifier_log.records(
                report,
                self._compiled,
                nanoseconds,
                enforced=self._settings.ips,
                frame_number=frame_number,
            )
            self._write(self._waiting, lines)

    def append_to_eve(self) -> None:
        path = self._settings.eve_path
        self._waiting.close()
        with self._path.open("rb") as lines, contextlib.closing(SharedLog(path, waits=True)) as eve:
            self._write(eve, lines)
        if self._loss:
            raise CommandError(classifier_log.describe_loss(path, self._loss))

    def _write(self, log: SharedLog, lines: Iterable[bytes]) -> None:
        try:
            for line in lines:
                log.write(line)
        except OSError as error:
            self._loss = error


def install_policy(compiled: CompiledPolicy, driver: Driver) -> None:
    limits = weir_schema().meters["limits"].id
    for meter in compiled.meters:
        driver.set_meters(limits, meter.indices, meter.rates)
    for number, session in compiled.clone_sessions.items():
        driver.set_clone_session(number, session)
    driver.write([Change(Operation.INSERT, entry) for entry, _ in compiled.entries])
