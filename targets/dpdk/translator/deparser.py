"""The deparser. It works from the payload backwards, and copies only from the last change on."""

from collections.abc import Iterator, Sequence

from targets.dpdk.translator.c_text import block
from targets.dpdk.translator.headers import ExternArgument, Header


def _rewrite(headers: Sequence[Header]) -> Iterator[str]:
    yield "tail += intact_from;"
    for header in reversed(headers):
        in_place = f"head == head_end && {header.is_in_frame_before('tail')}"
        yield f"if ({header.valid} && {in_place})"
        yield f"    tail = {header.bytes};"
        copy = [f"head -= {header.length};", *header.serialize("head")]
        yield from block(f"else if ({header.valid})", copy)


def deparse(headers: Sequence[Header]) -> Iterator[str]:
    """Fills in `out`, given the emitted headers that precede the parser's intact ones."""
    yield "uint8_t *const head_end = departure->head + P4_HEAD_BYTES;"
    yield "uint8_t *head = head_end;"
    yield "const uint8_t *tail = frame;"
    edits = ["is_edited", *(each.valid for each in headers if isinstance(each, ExternArgument))]
    yield from block(f"if ({' || '.join(edits)})", _rewrite(headers))
    yield "out->head = head;"
    yield "out->head_length = (uint32_t)(head_end - head);"
    yield "out->tail = tail;"
    yield "out->tail_length = (uint32_t)(frame + length - tail);"
