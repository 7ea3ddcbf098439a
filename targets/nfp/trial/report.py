"""What the probes found."""

import enum
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from control_plane.errors import CommandError
from dfa_compiler.model import CompileError
from targets.nfp.assumptions import read_assumptions

EXAMPLES = "examples"

BEYOND_A_PROGRAM = {
    "memory-sizes": "the latencies, which no command of the SDK reports",
    "sdk-share": "a symbol larger than this firmware's",
    "tables": "that a table holds as many entries as the build says, at a useful speed",
    "checksum-flags": "that the MAC never errs, beyond the three frames sent",
    "copies": "the timestamp's format, which only honeypots act on",
    "host-writes": "a rare race, which may need line rate",
    "ordering": "a rare race, which may need line rate",
    "verdict-order": "line rate, which takes a traffic generator",
    "digests": "a loss that is rare, or that needs many matches at once",
}


class ProbeError(CommandError):
    """The card did not do what was assumed."""


class NotProbedError(Exception):
    """This machine or this firmware lacks what the probe needs."""


class Result(enum.StrEnum):
    HOLDS = "holds"
    IN_PART = "holds as far as probed"
    FAILS = "FAILS"
    IN_DOUBT = "IN DOUBT"
    NOT_PROBED = "not probed"


@dataclass(frozen=True)
class Finding:
    result: Result
    evidence: str


def require(condition: object, failure: str) -> None:
    if not condition:
        raise ProbeError(failure)


class Report:
    def __init__(self, heading: Sequence[str]) -> None:
        self._heading = heading
        self.findings: dict[str, Finding] = {}
        self.interruptions: list[str] = []

    def probe(self, name: str, probe: Callable[[], str]) -> Finding:
        """Of two probes of one assumption, a failure stands."""
        try:
            finding = Finding(Result.IN_PART if name in BEYOND_A_PROGRAM else Result.HOLDS, probe())
        except NotProbedError as error:
            finding = Finding(Result.NOT_PROBED, str(error))
        except (CommandError, CompileError, OSError) as error:
            finding = Finding(Result.FAILS, str(error))
        if name not in self.findings or self.findings[name].result is not Result.FAILS:
            self.findings[name] = finding
        return finding

    def interrupt(self, stage: str, error: Exception) -> None:
        """A step that fails does not say which of its stage's assumptions is at fault."""
        self.interruptions.append(str(error))
        for each in read_assumptions():
            if each.stage == stage and each.name not in self.findings:
                evidence = "A step that depends on it failed"
                self.findings[each.name] = Finding(Result.IN_DOUBT, evidence)

    def has_passed(self) -> bool:
        results = {each.result for each in self.findings.values()}
        return not (self.interruptions or results & {Result.FAILS, Result.IN_DOUBT})

    def summary(self) -> str:
        names = [EXAMPLES, *(each.name for each in read_assumptions())]
        counts = Counter(self._finding(name).result for name in names)
        return "; ".join(f"{result}: {counts[result]}" for result in Result if counts[result])

    def lines(self) -> Iterator[str]:
        yield from ("# A trial of Weir on an Agilio card", "", *self._heading, "")
        yield f"Results: {self.summary()}."
        for interruption in self.interruptions:
            yield from ("", f"**Stopped:** {interruption}")
        yield from (
            "",
            *self._section(EXAMPLES, "The example capture fares as on the software NIC"),
        )
        for each in read_assumptions():
            yield from ("", *self._section(each.name, f"{each.claim} (`{each.file}`)"))
            if each.name in BEYOND_A_PROGRAM:
                yield f"- This program cannot probe {BEYOND_A_PROGRAM[each.name]}."
            if self._finding(each.name).result is not Result.HOLDS:
                yield f"- By hand: {each.probe}"

    def _section(self, name: str, claim: str) -> list[str]:
        finding = self._finding(name)
        return [f"## {name}: {finding.result}", "", f"- {claim}.", f"- {finding.evidence}."]

    def _finding(self, name: str) -> Finding:
        return self.findings.get(name, Finding(Result.NOT_PROBED, "The trial did not get this far"))
