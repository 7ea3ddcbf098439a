import pytest

from tests.functional.packets import ATTACK, HARMLESS
from tests.functional.shapes import CARRIERS, FRAGMENTERS, MALFORMED, NOT_IP


@pytest.mark.parametrize("name", CARRIERS)
def test_a_payload_is_found_in(bench, name):
    harmless, attack = CARRIERS[name](HARMLESS), CARRIERS[name](ATTACK)
    denied = bench.counts("outcomes")["denied"]
    assert bench.send(attack, harmless) == {1: [bytes(harmless)]}
    assert bench.counts("outcomes")["denied"] == denied + 1


@pytest.mark.parametrize("name", FRAGMENTERS)
@pytest.mark.parametrize("order", [1, -1], ids=["in-order", "reversed"])
def test_fragments_share_their_fate(bench, name, order):
    harmless, attack = (FRAGMENTERS[name](payload)[::order] for payload in (HARMLESS, ATTACK))
    assert len(attack) == 2
    assert not any(b"an attack" in bytes(frame) for frame in attack)
    assert bench.passes(*harmless)
    assert not bench.passes(*attack)
    assert bench.sids() == [1]


@pytest.mark.parametrize("name", NOT_IP)
def test_other_protocols_pass(bench, name):
    assert bench.passes(NOT_IP[name] / ATTACK)


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_packet_is_a_fault(bench, name):
    faults = bench.counts("outcomes")["fault"]
    assert not bench.passes(MALFORMED[name]())
    assert bench.counts("outcomes")["fault"] == faults + 1
