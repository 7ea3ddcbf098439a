"""`weir plan`, and the model behind it."""

import json

import pytest

from targets.nfp import model
from tests.deploy.machine import SMALL
from tests.nfp import traffic
from tests.support.pcap import write_pcap


def test_the_bounds_are_the_papers():
    # 20 cycles and 350 of latency for each byte, on DeepMatch's 81 cores.
    chip, work = model.Chip(81, 8, 1200), model.Work(100, 2000, 35_000)
    assert model.bounds(chip, work) == pytest.approx({"compute": 38.88, "memory": 15.552})
    assert model.one_flow(chip, work) == pytest.approx(9.6 / 370)


def test_a_lock_that_all_share_bounds_the_chip_as_if_it_had_one_thread():
    bounds = model.bounds(model.Chip(54, 4, 800), model.Work(1000, 2000, 35_000, 4000))
    assert bounds["lock"] == pytest.approx(1.6)


def test_it_gives_six_of_deepmatchs_eight_figures_also_when_fitted_to_the_others():
    figures = model.FITTED_FIGURES
    assert [each.measured for each in figures] == [40, 32, 18, 16, 14, 11, 8.0, 6.4]
    assert sum(abs(each.error(model.fit_queueing())) <= 0.25 for each in figures) >= 6
    left_out = (it.error(model.fit_queueing(tuple(set(figures) - {it}))) for it in figures)
    assert sum(abs(error) <= 0.25 for error in left_out) >= 6


def test_memory_alone_and_what_does_not_fit(weir):
    shown = weir("plan", "-S", traffic.RULES, "--card", "lithium", check=True).stdout
    assert all(f"\n  {region}" in shown for region in ("CLS", "CTM", "IMEM", "EMEM", "Bank"))
    done = weir("plan", "-S", traffic.RULES, "--flows", 9_000_000)
    assert done.returncode == 1 and "over its" in done.stderr


def test_the_estimate_follows_the_accesses_that_the_engine_makes(weir, tmp_path):
    def plan(payload, *flags):
        capture = tmp_path / "in.pcap"
        write_pcap(capture, [traffic.datagram(n, payload).frame() for n in range(20)])
        return weir("plan", "-S", traffic.RULES, "-r", capture, *SMALL, *flags, check=True).stdout

    cards = json.loads(plan(bytes(1200), "--card=all", "--json"))["cards"]
    fast, slow = cards["carbon"]["estimate"], cards["lithium"]["estimate"]
    assert fast["counted"]["areas"]["weir_tables"] >= 20 * 1200
    assert slow["total_gbits"] == pytest.approx(fast["total_gbits"] * 633 / 800)
    assert (
        0
        < fast["one_flow_gbits"]
        < fast["total_gbits"]
        < cards["starfighter1"]["estimate"]["total_gbits"]
    )

    shown = plan(b"short")
    assert "Estimate of throughput" in shown and "no card has run this" in shown
    assert shown.count("%") == 10
    assert float(shown.splitlines()[-1].split()[1]) < fast["total_gbits"]
