"""`weir reload` on small rule sets. test_et_open.py has the large ones."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

from tests.live.instance import Datagrams, connect, has_data
from tests.live.network import CLIENT, wait_until


def rule(word, sid, action="drop", source="any", more=""):
    return f'{action} ip {source} any -> any any (content:"{word}"; {more} sid:{sid};)\n'


def test_the_new_rules_are_active_on_return_and_bad_ones_change_nothing(site, wire):
    rules = site.write("live.rules", rule("first", 1, source=CLIENT))
    weir = site.inline(wire, rules)
    flow, words = Datagrams(wire), (b"first", b"second", b"third")
    assert flow.deliver(*words) == [b"second", b"third"]

    rules.write_text(rule("second", 2, source="10.9.0.0/24") + "drop nonsense\n")
    done = weir.command("reload")
    assert done.stdout == "Generation 1 is active. Rules: 1 loaded, 1 refused.\n"
    assert "live.rules:2:" in done.stderr
    assert flow.deliver(*words) == [b"first", b"third"]

    tables = weir.tables()
    rules.write_text("drop nonsense\n")
    for flags, cause in ((), "no rules loaded"), (("-S", "missing.rules"), "No such file"):
        failed = weir.command("reload", *flags, check=False)
        assert failed.returncode == 1
        assert cause in failed.stderr
    assert weir.tables() == tables
    assert flow.deliver(*words) == [b"first", b"third"]

    site.write("other.rules", rule("third", 3, source="$BAD"))
    weir.command("reload", "-S", "other.rules", "--var", f"BAD={CLIENT}")
    assert flow.deliver(*words) == [b"first", b"second"]
    assert 'Scans for "third"' in weir.command("explain", "3").stdout


def test_a_policy_covers_the_new_rules(site, wire):
    site.write(
        "policy.yaml", "policy:\n  - match: {classtype: trojan-activity}\n    action: deny\n"
    )
    trojan, harmless = "classtype:trojan-activity;", "classtype:misc-activity;"
    rules = site.write("live.rules", rule("first", 1, "alert", more=trojan))
    weir = site.inline(wire, rules, "--policy", "policy.yaml")
    rules.write_text(
        rule("first", 1, "alert", more=harmless) + rule("second", 2, "alert", more=trojan)
    )
    assert not Datagrams(wire, 9001).passes(b"first")
    weir.command("reload")
    assert Datagrams(wire).deliver(b"first", b"second") == [b"first"]


def test_a_half_sent_attack_and_a_flowbit_survive(site, wire):
    setter = rule("hello", 1, "alert", more="flowbits:set,greeted; noalert;")
    rules = site.write("live.rules", setter)
    weir = site.inline(wire, rules)
    client, server = connect(wire, 7000)
    client.sendall(b"hello, an at")
    assert server.recv(100) == b"hello, an at"

    earlier = rule("other", 3, "alert", more="flowbits:set,aaa;")
    rules.write_text(earlier + setter + rule("an attack", 2, more="flowbits:isset,greeted;"))
    weir.command("reload")
    client.sendall(b"tack")
    assert wait_until(weir.sids)[0] == 2
    wait_until(lambda: weir.stats()["outcomes"]["denied"] >= 2, "a retransmission")
    assert not has_data(server)


def test_concurrent_reloads_take_turns(site, wire):
    weir = site.inline(wire, "test.rules")
    paths = [site.write(f"{n}.rules", rule(f"word {n}", n)) for n in (1, 2, 3)]
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda path: weir.command("reload", "-S", path).stdout, paths))
    generations = [int(each.split()[1]) for each in said]
    assert sorted(generations) == [1, 2, 3]
    words = [b"word 1", b"word 2", b"word 3"]
    passed = Datagrams(wire).deliver(*words)
    assert set(words) - set(passed) == {words[generations.index(3)]}


def test_sigterm_does_not_wait_for_a_reload(site, wire):
    weir = site.inline(wire, "test.rules")
    os.mkfifo(site.folder / "endless")
    with ThreadPoolExecutor() as pool:
        reload = pool.submit(weir.command, "reload", "-S", "endless", check=False)
        # This opens once the compiler reads it.
        with (site.folder / "endless").open("w"):
            assert weir.status()["generation"] == 0
            weir.stop()
        assert reload.result().returncode == 1
    assert "killed" not in weir.stderr


def test_a_control_plane_killed_in_mid_reload_leaves_the_old_rules(site, wire):
    weir = site.inline(wire, "test.rules")
    tables, pids = weir.tables(), weir.status()["pids"]
    other = site.write("other.rules", rule("other", 5, source=CLIENT))
    # A stopped host matcher holds the reload at a known step.
    os.kill(pids["host-matcher"], signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        reload = pool.submit(weir.command, "reload", "-S", other, check=False)
        wait_until(lambda: list(site.run_dir.glob("*/bank-1")))
        os.kill(pids["control-plane"], signal.SIGKILL)
        os.kill(pids["host-matcher"], signal.SIGCONT)
        assert reload.result().returncode == 1

    wait_until(lambda: "restarting" in weir.stderr)
    weir.wait_for_host("up")
    stats = weir.stats()
    assert stats["generations"] == stats["host_generations"] == [0]
    assert weir.tables() == tables
    flow = Datagrams(wire)
    assert flow.deliver(b"an attack", b"other") == [b"other"]
    weir.command("reload", "-S", other)
    assert flow.deliver(b"an attack", b"other") == [b"an attack"]
