"""Tells which rules were not loaded, and why."""

from collections import Counter
from collections.abc import Sequence

from control_plane.terminal import counted, note, tell
from dfa_compiler.model import Refusal

_REFUSALS_SHOWN = 20
_CAUSES_SHOWN = 10


def describe(refusal: Refusal) -> str:
    sid = "no sid" if refusal.sid is None else f"sid {refusal.sid}"
    return f"{refusal.file}:{refusal.line}: {sid}: {refusal.reason}"


def tell_refusals(refusals: Sequence[Refusal], where_all_are: str) -> None:
    counts = Counter(refusal.reason for refusal in refusals)
    # Rare causes first: suricata-update adds hundreds of refusals that would hide a user's mistake.
    rarest = sorted(range(len(refusals)), key=lambda index: counts[refusals[index].reason])
    for index in sorted(rarest[:_REFUSALS_SHOWN]):
        tell(describe(refusals[index]))
    if len(refusals) <= _REFUSALS_SHOWN:
        return

    note(f"{len(refusals) - _REFUSALS_SHOWN:,} more were refused; {where_all_are}. By cause:")
    causes = counts.most_common()
    for reason, count in causes[:_CAUSES_SHOWN]:
        tell(f"{count:>9,}  {reason}")
    if rest := causes[_CAUSES_SHOWN:]:
        tell(f"{sum(count for _, count in rest):>9,}  for {counted(len(rest), 'other cause')}")
