"""Writes each buffer with its transforms once, so that the host computes it once."""

from collections.abc import Iterable

from dfa_compiler import model
from dfa_compiler.host import layout
from dfa_compiler.host.program import add_regex
from dfa_compiler.image import Image, Index, Span
from dfa_compiler.protocols import TRAITS, Buffer, Stage


def add_source(
    image: Image, buffer: Buffer, chain: Iterable[model.Transform]
) -> Index[layout.Source]:
    traits = TRAITS[buffer]
    transforms = image.add_all(layout.Transform, (_transform(image, it) for it in chain))
    changes = traits.stage in (Stage.NOTHING, Stage.GROWING)
    return image.add(layout.Source(buffer, transforms, traits.repeats, changes))


def _transform(image: Image, transform: model.Transform) -> layout.Transform:
    if transform.kind is model.TransformKind.PCRE_CAPTURE:
        regex = add_regex(image, transform.argument, model.NO_PCRE_OPTIONS)
        return layout.Transform(transform.kind, Span(), regex)
    return layout.Transform(transform.kind, image.add_bytes(transform.argument), Span())
