"""A seeded sample of `make parity`."""

import pytest

from tests.parity.figures import et_open_figures, sample_of, snort_twin_figures

SEED = 1


@pytest.mark.parametrize(("compare", "size"), [(et_open_figures, 2000), (snort_twin_figures, 800)])
def test_every_figure_holds(compare, size, shared, tmp_path):
    figures = list(compare(shared, tmp_path, SEED, sample_of(size, SEED)))
    assert all(figure.total >= 50 for figure in figures), "\n".join(map(str, figures))
    assert {str(figure): figure.faults for figure in figures if not figure.holds} == {}
