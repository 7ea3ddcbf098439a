"""Writes the rules into the host database."""

import functools
import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from dfa_compiler import model
from dfa_compiler.collector import collector_paused
from dfa_compiler.flowbits import number_flowbits
from dfa_compiler.host import layout
from dfa_compiler.host.agendas import add_agendas
from dfa_compiler.host.boilerplate import FEW_VALUES
from dfa_compiler.host.candidates import add_candidate_indexes
from dfa_compiler.host.finders import Finders
from dfa_compiler.host.program import add_buffer_program, add_program
from dfa_compiler.host.sources import add_source
from dfa_compiler.host.stages import FILES, rule_stage
from dfa_compiler.image import U64, Byte, Image, Index, Packed, Span

_NOTHING: Span[Any] = Span()
_NO_STATE_USES = layout.StateUses(Span(), Span(), Span())
_BIT_TESTS = (model.FlowbitVerb.IS_SET, model.FlowbitVerb.IS_NOT_SET)


@collector_paused()
def build_host_database(rules: Sequence[model.Rule]) -> bytes:
    """`rules` must be in the order of evaluation."""
    image = Image(layout.LAYOUT)
    gates = number_flowbits(rules).gate
    flowbits = {
        name: image.append(layout.Flowbit(_hashed(name), gates[name]))
        for name in sorted(gates, key=_hashed)
    }
    writer = _RuleWriter(image, flowbits)
    finders = Finders(image, rules)
    add_agendas(image, finders, rules)
    add_candidate_indexes(image, finders, rules)
    identities = []
    for rule in rules:
        writer.add_rule(rule)
        identities.append(rule.gid << 32 | rule.sid)
    order = sorted(range(len(rules)), key=identities.__getitem__)
    add_sorted_rule = image.appender(layout.SortedRule)
    for number in order:
        add_sorted_rule(Index(number))
    return image.to_bytes()


def _hashed(name: str) -> U64:
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
    return U64(int.from_bytes(digest, "little"))


class _RuleWriter:
    def __init__(self, image: Image, flowbits: dict[str, Index[layout.Flowbit]]) -> None:
        self._image = image
        self._flowbit_indexes = flowbits
        self._endpoints: dict[int, layout.Endpoint] = {}
        self._ranges = functools.cache(self._new_ranges)
        self._label = functools.cache(self._text)
        self._entry = functools.cache(self._new_entry)
        self._metadata = functools.cache(self._new_metadata)
        self._source = functools.cache(functools.partial(add_source, image))
        self._buffer_tests: dict[model.BufferTests, layout.BufferTest] = {}

    def add_rule(self, rule: model.Rule) -> None:
        buffers = [self._buffer_test(rule, tests) for tests in rule.buffers]
        self._image.appender(layout.Rule)(
            needs=rule.needs,
            views=rule.payload_views if rule.payload else rule.views,
            bidirectional=rule.bidirectional,
            source=self._endpoint(rule.source),
            destination=self._endpoint(rule.destination),
            fields=self._fields(rule.fields) if rule.fields else _NOTHING,
            state_tests=self._state_uses(rule, are_tests=True),
            program=add_program(self._image, rule),
            buffers=self._image.append_all(layout.BufferTest, buffers),
            stage=rule_stage(rule),
            is_for_each_file=not FILES.isdisjoint(map(model.buffer_of, rule.buffers)),
            shares_variables=bool(rule.payload)
            and any(isinstance(test, model.ByteExtract | model.ByteMath) for test in rule.payload),
            signature=self._add_signature(rule),
            protocol=rule.protocol,
        )

    def _fields(self, tests: Iterable[model.FieldTest]) -> Span[layout.FieldTest]:
        fields = (layout.FieldTest(it.field, it.low, it.high, it.mask, it.negated) for it in tests)
        return self._image.add_all(layout.FieldTest, fields)

    def _buffer_test(self, rule: model.Rule, tests: model.BufferTests) -> layout.BufferTest:
        # Tests of the other buffers seldom repeat, and hashing them costs more than it saves.
        if tests.buffer not in FEW_VALUES:
            return self._new_buffer_test(rule, tests)
        if (record := self._buffer_tests.get(tests)) is None:
            record = self._buffer_tests[tests] = self._new_buffer_test(rule, tests)
        return record

    def _new_buffer_test(self, rule: model.Rule, tests: model.BufferTests) -> layout.BufferTest:
        program = add_buffer_program(self._image, rule, tests.tests)
        return layout.BufferTest(self._source(tests.buffer, tests.transforms), program)

    def _new_entry(self, entry: tuple[str, str]) -> Packed[layout.Metadata]:
        return self._image.pack(layout.Metadata(*map(self._label, entry)))

    def _new_metadata(self, entries: tuple[tuple[str, str], ...]) -> Span[layout.Metadata]:
        return self._image.append_packed(layout.Metadata, [*map(self._entry, entries)])

    def _threshold(self, limit: model.Threshold) -> Span[layout.Threshold]:
        record = layout.Threshold(limit.kind, limit.track, limit.count, limit.seconds)
        return self._image.add_all(layout.Threshold, (record,))

    def _suppressions(self, rule: model.Rule) -> Span[layout.Suppression]:
        suppressions = (
            layout.Suppression(it.track, self._new_endpoint(model.Endpoint(it.addresses)))
            for it in rule.suppressions
        )
        return self._image.add_all(layout.Suppression, suppressions)

    def _add_signature(self, rule: model.Rule) -> Index[layout.Signature]:
        return self._image.appender(layout.Signature)(
            gid=rule.gid,
            sid=rule.sid,
            rev=rule.rev,
            priority=rule.priority,
            action=rule.action,
            no_alert=rule.no_alert,
            alerts_on_pass=rule.alerts_on_pass,
            bypass=rule.bypass,
            address_only=rule.address_only,
            target=rule.target,
            threshold=self._threshold(rule.threshold) if rule.threshold else _NOTHING,
            suppressions=self._suppressions(rule) if rule.suppressions else _NOTHING,
            changes=self._state_uses(rule, are_tests=False),
            message=self._text(rule.message),
            classtype=self._label(rule.classtype),
            category=self._label(rule.category),
            metadata=self._metadata(rule.metadata),
        )

    def _text(self, text: str) -> Span[Byte]:
        return self._image.add_bytes(text.encode(errors="replace"))

    def _state_uses(self, rule: model.Rule, *, are_tests: bool) -> layout.StateUses:
        if not (rule.flowbits or rule.xbits or rule.flowints):
            return _NO_STATE_USES
        xbits = (self._xbit(use) for use in rule.xbits if (use.verb in _BIT_TESTS) == are_tests)
        flowints = (self._flowint_use(use) for use in rule.flowints if use.is_test == are_tests)
        return layout.StateUses(
            self._flowbits(use for use in rule.flowbits if use.is_test == are_tests),
            self._image.add_all(layout.XbitUse, xbits),
            self._image.add_all(layout.FlowintUse, flowints),
        )

    def _xbit(self, use: model.Xbit) -> layout.XbitUse:
        return layout.XbitUse(_hashed(use.name), use.verb, use.track, use.seconds)

    def _flowint(self, name: str) -> Index[layout.Flowint]:
        return self._image.add(layout.Flowint(_hashed(name)))

    def _flowint_use(self, use: model.Flowint) -> layout.FlowintUse:
        if isinstance(use.operand, int):
            return layout.FlowintUse(use.verb, self._flowint(use.name), use.operand, Span())
        other = layout.FlowintRef(self._flowint(use.operand))
        others = self._image.add_all(layout.FlowintRef, (other,))
        return layout.FlowintUse(use.verb, self._flowint(use.name), 0, others)

    def _flowbits(self, uses: Iterable[model.Flowbit]) -> Span[layout.FlowbitUse]:
        records = []
        for use in uses:
            refs = (layout.FlowbitRef(self._flowbit_indexes[name]) for name in use.names)
            records.append(
                layout.FlowbitUse(use.verb, self._image.add_all(layout.FlowbitRef, refs))
            )
        return self._image.add_all(layout.FlowbitUse, records)

    def _endpoint(self, endpoint: model.Endpoint) -> layout.Endpoint:
        """A rule's. Rules with one header share the object, whose hash would take long."""
        if (record := self._endpoints.get(id(endpoint))) is None:
            record = self._endpoints[id(endpoint)] = self._new_endpoint(endpoint)
        return record

    def _new_endpoint(self, endpoint: model.Endpoint) -> layout.Endpoint:
        v6 = (layout.WideRange(_wide(low), _wide(high)) for low, high in endpoint.addresses.v6)
        return layout.Endpoint(
            ports=self._ranges(endpoint.ports),
            v4=self._ranges(endpoint.addresses.v4),
            v6=self._image.add_all(layout.WideRange, v6),
        )

    def _new_ranges(self, ranges: model.Ranges) -> Span[layout.Range]:
        return self._image.add_all(layout.Range, (layout.Range(*pair) for pair in ranges))


def _wide(address: int) -> layout.Wide:
    upper, lower = divmod(address, 2**64)
    return layout.Wide(U64(upper), U64(lower))
