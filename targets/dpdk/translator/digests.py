"""Digests. As in bmv2, only the last that ingress asks for is sent."""

from collections.abc import Mapping

from p4src import p4info
from p4src.c_headers import Json
from targets.dpdk.translator import wire
from targets.dpdk.translator.c_text import block
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.unsupported import UnsupportedError, check_width


def digest_bytes(digest: p4info.Digest) -> int:
    return sum((width + 7) // 8 for width in digest.field_widths.values())


class Digests:
    def __init__(self, program: Json, public: Mapping[str, p4info.Digest], scope: Scope) -> None:
        self._lists = {learned["id"]: learned for learned in program["learn_lists"]}
        self._public = public
        self._scope = scope

    def stage(self, list_id: int) -> list[str]:
        """Sets the C variable `has_digest`."""
        learned = self._lists[list_id]
        digest = self._public.get(learned["name"])
        if digest is None or len(digest.field_widths) != len(learned["elements"]):
            raise UnsupportedError("digest that is no flat struct in the P4Info", learned["name"])
        arguments = f"worker, {digest.id:#x}, nanoseconds, {digest_bytes(digest)}"
        lines = ["has_digest = true;", f"uint8_t *fields = p4_worker_stage_digest({arguments});"]
        end = 0
        for element, name in zip(learned["elements"], digest.field_widths, strict=True):
            width = digest.field_widths[name]
            check_width(f"{digest.name}.{name}", width)
            end += (width + 7) // 8 * 8
            value = self._scope.bits(element).truncated(width)
            lines += wire.write("fields", end - width, width, value)
        return block("", lines)
