"""p4c's committed output. None of this needs p4c."""

from p4src.compile import WEIR


def test_output_is_not_stale():
    assert not WEIR.is_stale(), "the P4 sources changed: run `python -m p4src.compile`"
