"""From a policy file to a Policy, with every check that needs no rules."""

import json
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from control_plane.policy import values
from control_plane.policy.document import Value, nearest, parse_document
from control_plane.policy.model import (
    DEFAULT_RULE_SET,
    Action,
    Endpoints,
    Lasts,
    Limit,
    Machine,
    Network,
    Pattern,
    Policy,
    PolicyError,
    RuleSet,
    Selection,
    Selector,
    Statement,
    Treatment,
)
from dfa_compiler.text_files import decode

SCHEMA = Path(__file__).with_name("schema.json")

_RULE_ACTIONS = ("alert", "drop", "pass")
_COMMON_KEYS = ("match", "destination", "port", "action")
_ACTION_KEYS = {
    Action.PERMIT: (),
    Action.DENY: (),
    Action.REPORT: ("collector",),
    Action.RATE_LIMIT: ("rate", "burst", "per"),
    Action.REDIRECT: ("honeypot", "for"),
    Action.MIRROR: ("collector", "lasts"),
    Action.MARK: ("dscp", "lasts"),
}
"""The first is required."""

_REDIRECT_SECONDS = 3600
_LONGEST_REDIRECT = 365 * 86400
_MOST_BYTES = 10**11
# A frame longer than the burst could never pass.
_LEAST_DEFAULT_BURST = 16_000


def load_policy(path: Path, read: Callable[[Path], bytes] = Path.read_bytes) -> Policy:
    """`read` gets the file, and the block lists that it names."""
    try:
        text = decode(read(path))
    except OSError as error:
        raise PolicyError(f"{path}: {error.strerror}") from None
    root = parse_document(path, text, json.loads(SCHEMA.read_bytes()))
    lists = [(path.parent / value.text, value) for value in root["block"]["files"]]
    blocked = list(map(values.network, root["block"]["addresses"]))
    warnings = []
    for file, value in lists:
        blocked += (listed := _block_list(file, value, read))
        if not listed:
            warnings.append(f"{value.where}: {file} holds no address")
    return Policy(
        files=[path, *(file for file, _ in lists)],
        blocked=blocked,
        classifiers={name: _pattern(value) for name, value in root["classifiers"].items()},
        rule_sets={name: _rule_set(value, root) for name, value in root["rule-sets"].items()},
        selections=[_selection(value, root) for value in root["select"]],
        collectors={name: _machine(value) for name, value in root["collectors"].items()},
        honeypots={name: _machine(value) for name, value in root["honeypots"].items()},
        statements=[_statement(value, root) for value in root["policy"]],
        warnings=warnings,
    )


def _block_list(file: Path, value: Value, read: Callable[[Path], bytes]) -> list[Network]:
    if "\0" in value.text:
        value.fail("a file's name cannot have a NUL")
    try:
        return list(values.networks_in(file, decode(read(file))))
    except OSError as error:
        value.fail(f"{file}: {error.strerror}")


def _one_of(value: Value, what: str, known: Collection[str] | None) -> str:
    if value.text not in (known or ()):
        value.fail(f"unknown {what} '{value.text}'; {nearest(value.text, known or ())}")
    return value.text


def _pattern(value: Value) -> Pattern:
    if isinstance(value.data, str):
        return Pattern(value.where, value.text, is_logged=False)
    return Pattern(value["pattern"].where, value["pattern"].text, bool(value["log"].data))


def _classifier_names(value: Value, root: Value) -> list[str]:
    return [_one_of(name, "classifier", root["classifiers"].data) for name in value]


def _rule_action(value: Value) -> str:
    return _one_of(replace(value, data=value.text.lower()), "rule-action", _RULE_ACTIONS)


def _selector(value: Value, root: Value) -> Selector:
    if value["classifier"] and len(value.data) > 1:
        value.fail("a classifier has no sid, classtype or metadata; give it an entry of its own")
    return Selector(
        value.where,
        sids=[values.number_range(sid, "sid", 2**32 - 1) for sid in value["sid"]],
        classtypes=[name.text for name in value["classtype"]],
        metadata={key: [each.text for each in texts] for key, texts in value["metadata"].items()},
        rule_actions=list(map(_rule_action, value["rule-action"])),
        classifiers=_classifier_names(value["classifier"], root),
    )


def _rule_set(value: Value, root: Value) -> RuleSet:
    has_rules = value["rules"].data != "none"
    for selector in *value["only"], *value["except"]:
        if not has_rules:
            selector.fail("'rules: none' leaves no rules to choose from")
        if selector["classifier"]:
            selector["classifier"].fail("a rule set lists its classifiers under 'classifiers'")
    return RuleSet(
        value.where,
        has_rules,
        only=[_selector(each, root) for each in value["only"]],
        without=[_selector(each, root) for each in value["except"]],
        classifiers=_classifier_names(value["classifiers"], root),
    )


def _endpoints(networks: Value, ports: Value) -> Endpoints:
    return Endpoints(
        tuple(map(values.network, networks)),
        tuple(values.number_range(port, "port", 65535) for port in ports),
    )


def _selection(value: Value, root: Value) -> Selection:
    scan = value["scan"].data or "streams"
    rule_set = DEFAULT_RULE_SET
    if value["rule-set"]:
        if scan == "bypass":
            value["rule-set"].fail("what is bypassed meets no rule set")
        known = [DEFAULT_RULE_SET, *(root["rule-sets"].data or ())]
        rule_set = _one_of(value["rule-set"], "rule set", known)
    return Selection(
        value.where,
        _endpoints(value["source"], value["source-port"]),
        _endpoints(value["destination"], value["port"]),
        [number for protocol in value["protocol"] for number in values.protocols(protocol)],
        scan,
        rule_set,
    )


def _machine(value: Value) -> Machine:
    addresses = list(map(values.address, value["address"]))
    if len({address.version for address in addresses}) < len(addresses):
        value["address"].fail("a honeypot has at most one IPv4 and one IPv6 address")
    return Machine(
        value.where,
        value["interface"].text if value["interface"] else None,
        values.mac(value["mac"]) if value["mac"] else 0,
        addresses,
        value["port"].data or 0,
    )


def _statement(value: Value, root: Value) -> Statement:
    action = Action(value["action"].data)
    own_keys = _ACTION_KEYS[action]
    for key, given in value.items():
        if key not in (*_COMMON_KEYS, *own_keys):
            given.fail(f"'{action}' takes no '{key}'")
    if own_keys and not value[own_keys[0]]:
        value["action"].fail(f"'{action}' needs '{own_keys[0]}'")

    selector = _selector(value["match"], root)
    treatment = _treatment(action, value, root)
    if treatment.lasts == Lasts.UNTIL_NEXT and not selector.classifiers:
        value["lasts"].fail("only a classifier's match lasts until the next")
    return Statement(selector, _endpoints(value["destination"], value["port"]), treatment)


def _treatment(action: Action, value: Value, root: Value) -> Treatment:
    lasts = Lasts(value["lasts"].data or Lasts.FLOW)
    match action:
        case Action.REPORT | Action.MIRROR:
            collector = _one_of(value["collector"], "collector", root["collectors"].data)
            return Treatment(action, collector, lasts=lasts)
        case Action.REDIRECT:
            honeypot = _one_of(value["honeypot"], "honeypot", root["honeypots"].data)
            seconds = _REDIRECT_SECONDS
            if value["for"]:
                seconds = values.quantity(value["for"], values.SECONDS, _LONGEST_REDIRECT)
            return Treatment(action, honeypot, seconds)
        case Action.RATE_LIMIT:
            return Treatment(action, limit=_limit(value))
        case Action.MARK:
            return Treatment(action, dscp=values.dscp(value["dscp"]), lasts=lasts)
        case _:
            return Treatment(action)


def _limit(value: Value) -> Limit:
    rate = values.quantity(value["rate"], values.BYTES_A_SECOND, _MOST_BYTES)
    burst = max(rate // 10, _LEAST_DEFAULT_BURST)
    if value["burst"]:
        burst = values.quantity(value["burst"], values.BYTES, _MOST_BYTES)
    if value["per"].data == "entry":
        name = json.dumps([value[key].data for key in _COMMON_KEYS], sort_keys=True)
        return Limit(rate, burst, per_flow=False, name=name)
    return Limit(rate, burst, per_flow=True, name="")
