"""Writes the rules into the host database."""

from collections.abc import Iterable, Sequence

from dfa_compiler import model
from dfa_compiler.flowbits import FlowbitNumbers, number_flowbits
from dfa_compiler.host import layout
from dfa_compiler.host.candidates import add_candidate_indexes
from dfa_compiler.host.program import add_program
from dfa_compiler.image import U64, Byte, Image, Index, Span


def build_host_database(rules: Sequence[model.Rule]) -> bytes:
    """`rules` must be in the order of evaluation."""
    image = Image(layout.LAYOUT)
    numbers = number_flowbits(rules)
    for name in numbers.index:
        image.append(layout.Flowbit(numbers.gate[name]))
    writer = _RuleWriter(image, numbers)
    for rule in rules:
        image.append(writer.rule(rule))
    add_candidate_indexes(image, rules)
    return image.to_bytes()


class _RuleWriter:
    def __init__(self, image: Image, numbers: FlowbitNumbers) -> None:
        self._image = image
        self._numbers = numbers
        self._endpoints: dict[model.Endpoint, layout.Endpoint] = {}

    def rule(self, rule: model.Rule) -> layout.Rule:
        fields = (
            layout.FieldTest(test.field, test.low, test.high, test.mask, test.negated)
            for test in rule.fields
        )
        return layout.Rule(
            needs=rule.needs,
            views=rule.views,
            bidirectional=rule.bidirectional,
            source=self._endpoint(rule.source),
            destination=self._endpoint(rule.destination),
            fields=self._image.add_all(layout.FieldTest, fields),
            flowbit_tests=self._flowbits(use for use in rule.flowbits if use.is_test),
            program=add_program(self._image, rule),
            signature=self._image.append(self._signature(rule)),
            protocol=rule.protocol,
        )

    def _signature(self, rule: model.Rule) -> layout.Signature:
        limit = rule.threshold
        thresholds = (
            [layout.Threshold(limit.kind, limit.track, limit.count, limit.seconds)] if limit else []
        )
        metadata = (
            layout.Metadata(self._text(key), self._text(value)) for key, value in rule.metadata
        )
        return layout.Signature(
            gid=rule.gid,
            sid=rule.sid,
            rev=rule.rev,
            priority=rule.priority,
            action=rule.action,
            no_alert=rule.no_alert,
            address_only=rule.address_only,
            target=rule.target,
            threshold=self._image.add_all(layout.Threshold, thresholds),
            flowbit_changes=self._flowbits(use for use in rule.flowbits if not use.is_test),
            message=self._text(rule.message),
            category=self._text(rule.category),
            metadata=self._image.add_all(layout.Metadata, metadata),
        )

    def _text(self, text: str) -> Span[Byte]:
        return self._image.add_bytes(text.encode(errors="replace"))

    def _flowbits(self, uses: Iterable[model.Flowbit]) -> Span[layout.FlowbitUse]:
        records = []
        for use in uses:
            refs = (layout.FlowbitRef(Index(self._numbers.index[name])) for name in use.names)
            records.append(
                layout.FlowbitUse(use.verb, self._image.add_all(layout.FlowbitRef, refs))
            )
        return self._image.add_all(layout.FlowbitUse, records)

    def _endpoint(self, endpoint: model.Endpoint) -> layout.Endpoint:
        if (record := self._endpoints.get(endpoint)) is None:
            v6 = (layout.WideRange(_wide(low), _wide(high)) for low, high in endpoint.addresses.v6)
            record = self._endpoints[endpoint] = layout.Endpoint(
                ports=self._ranges(endpoint.ports),
                v4=self._ranges(endpoint.addresses.v4),
                v6=self._image.add_all(layout.WideRange, v6),
            )
        return record

    def _ranges(self, ranges: model.Ranges) -> Span[layout.Range]:
        return self._image.add_all(layout.Range, (layout.Range(*pair) for pair in ranges))


def _wide(address: int) -> layout.Wide:
    upper, lower = divmod(address, 2**64)
    return layout.Wide(U64(upper), U64(lower))
