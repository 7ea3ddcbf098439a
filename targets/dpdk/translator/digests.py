"""Digests. As in bmv2, the last that ingress asks for is made when ingress ends."""

from collections.abc import Iterator, Mapping

from p4src import p4info
from p4src.c_headers import Json
from targets.dpdk.translator import wire
from targets.dpdk.translator.c_text import block
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.unsupported import UnsupportedError, check_width


def digest_bytes(digest: p4info.Digest) -> int:
    return sum((width + 7) // 8 for width in digest.field_widths.values())


def _fill(elements: list[Json], digest: p4info.Digest, scope: Scope) -> Iterator[str]:
    end = 0
    for element, (name, width) in zip(elements, digest.field_widths.items(), strict=True):
        check_width(f"{digest.name}.{name}", width)
        end += (width + 7) // 8 * 8
        yield from wire.write("fields", end - width, width, scope.bits(element).truncated(width))
    yield "p4_worker_finish_digest(worker);"


def make_digest(program: Json, public: Mapping[str, p4info.Digest], scope: Scope) -> Iterator[str]:
    """Makes the one that the C variable `digest_list` names."""
    for learned in program["learn_lists"]:
        digest = public.get(learned["name"])
        if digest is None or len(digest.field_widths) != len(learned["elements"]):
            raise UnsupportedError("digest that is no flat struct in the P4Info", learned["name"])
        start = (
            f"p4_worker_start_digest(worker, {digest.id:#x}, nanoseconds, {digest_bytes(digest)})"
        )
        fill = block("if (fields)", _fill(learned["elements"], digest, scope))
        yield from block(
            f"if (unlikely(digest_list == {learned['id']}))", [f"uint8_t *fields = {start};", *fill]
        )
