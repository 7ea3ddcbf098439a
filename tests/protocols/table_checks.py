"""The tests that every table of exchanges gets."""

import pytest

from tests.protocols.exchanges import CUT, WHOLE, Table


def checks_of(protocol, port, cases):
    """Returns a class of tests, with the fixture `table` for those that a subclass adds."""

    class Checks:
        @pytest.fixture(scope="class")
        @classmethod
        def table(cls, tmp_path_factory):
            return Table(protocol, port, cases, tmp_path_factory.mktemp(protocol))

        @pytest.mark.parametrize("case", cases, ids=str)
        def test_alerts_however_the_bytes_are_cut(self, table, case):
            for form in (WHOLE, CUT):
                differences = table.fired(table.weir, case, form) ^ set(case.fires)
                assert not differences, (form, differences)

        def test_suricata_differs_only_where_expected(self, table, shared):
            alerts = table.suricata(shared)
            wrong = {
                case.name: differences
                for case in cases
                if case.like_suricata
                == bool(differences := table.fired(alerts, case, WHOLE) ^ set(case.fires))
            }
            assert not wrong, wrong

    return Checks
