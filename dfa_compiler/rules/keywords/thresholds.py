"""threshold and detection_filter."""

from dfa_compiler.model import Threshold, ThresholdKind, Track
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError
from dfa_compiler.rules.values import U32, arguments, choice, integer, named_arguments

_KINDS = {
    "limit": ThresholdKind.LIMIT,
    "threshold": ThresholdKind.THRESHOLD,
    "both": ThresholdKind.BOTH,
}
_TRACKS = {
    "by_src": Track.BY_SOURCE,
    "by_dst": Track.BY_DESTINATION,
    "by_rule": Track.BY_RULE,
    "by_both": Track.BY_BOTH,
}
_RATE = ("track", "count", "seconds")
THRESHOLD_ARGUMENTS = ("type", *_RATE)


def _threshold(draft: Draft, text: str) -> None:
    _set(draft, read_threshold(named_arguments(arguments(text), required=THRESHOLD_ARGUMENTS)))


def _detection_filter(draft: Draft, text: str) -> None:
    options = named_arguments(arguments(text), required=_RATE)
    _set(draft, _rate(ThresholdKind.DETECTION_FILTER, options))


def _set(draft: Draft, threshold: Threshold) -> None:
    if draft.threshold not in (None, threshold):
        raise RuleError("a rule with more than one threshold or detection_filter is not supported")
    draft.threshold = threshold


def read_threshold(options: dict[str, str]) -> Threshold:
    return _rate(choice(options["type"], _KINDS), options)


def _rate(kind: ThresholdKind, options: dict[str, str]) -> Threshold:
    return Threshold(
        kind,
        choice(options["track"], _TRACKS),
        count=integer(options["count"], 1, U32),
        seconds=integer(options["seconds"], 1, U32),
    )


KEYWORDS = {"threshold": Keyword(_threshold), "detection_filter": Keyword(_detection_filter)}
