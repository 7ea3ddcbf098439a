"""Policies from text, and the translated program under them with a mock extern."""

import textwrap
from dataclasses import astuple
from pathlib import Path

from control_plane import p4_changes
from control_plane.policy.compiler import compile_policy
from control_plane.policy.loading import load_policy
from control_plane.policy.selectors import RuleFacts
from dfa_compiler.model import Action
from tests.p4.nic import C

PORTS = ["a", "b", "watch", "trap"]
A, B, WATCH, TRAP = range(4)

TROJAN, SCAN, GAME, DROPPING, SETTER = range(1, 6)
RULES = [
    RuleFacts(TROJAN, Action.ALERT, "trojan-activity", [("signature_severity", "Major")]),
    RuleFacts(SCAN, Action.ALERT, "attempted-recon", [("signature_severity", "Minor")]),
    RuleFacts(GAME, Action.ALERT, "policy-violation", [("signature_severity", "Minor")]),
    RuleFacts(DROPPING, Action.DROP, "trojan-activity", []),
    RuleFacts(SETTER, Action.ALERT, "trojan-activity", [], no_alert=True),
]


def parsed(text, files=None):
    data = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()
    contents = {"p.yaml": data, **(files or {})}

    def read(path):
        if str(path) not in contents:
            raise FileNotFoundError(2, "No such file or directory")
        return contents[str(path)]

    return load_policy(Path("p.yaml"), read)


def compiled(text, installed=(), files=None):
    return compile_policy(parsed(text, files), RULES, PORTS, installed)


def install(nic, text):
    policy = compiled(text)
    nic.load(
        *(
            p4_changes.SetMeter("limits", cells, p4_changes.Rates(*astuple(rates)))
            for cells, rates in policy.meters
        ),
        *(
            p4_changes.SetCloneSession(number, [p4_changes.Replica(session.replicas[0].port)])
            for number, session in policy.clone_sessions.items()
        ),
        *(entry for entry, _ in policy.entries),
    )
    return policy


def matching(policy, *sids):
    """The extern's result for a packet that matches these rules, as the host would class it."""
    classes = 0
    for sid in sids:
        given, _ = policy.rule_classes.get(sid, (0, 0))
        own = C.CLASS_DROP if sid == DROPPING else C.CLASS_ALERT
        classes |= given if given & (C.CLASS_DROP | C.CLASS_ALERT) else given | own
    return {"match_id": sids[0], "classes": classes}


def outputs(run):
    """Each port's frame."""
    return {each.port: each.frame for each in (run, *run.copies) if each.port is not None}
