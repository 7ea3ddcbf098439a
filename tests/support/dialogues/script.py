"""All that is said on a flow for a rule to fire: the rules that set its flowbits, then itself."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dfa_compiler.inspection import Fact
from dfa_compiler.model import FlowbitVerb, Protocol, Rule
from dfa_compiler.protocols import Service
from tests.support.connection import CLIENT, SERVER
from tests.support.dialogues import dns, http, plain, smtp, ssh, tls
from tests.support.witness_plan import Plan


@dataclass(frozen=True)
class Speaker:
    exchange: Callable
    port: int | None = None
    opening: Sequence = ()


_SPEAKERS = {
    Service.HTTP: Speaker(http.exchange, 80),
    Service.TLS: Speaker(tls.exchange, 443),
    Service.DNS: Speaker(dns.exchange, 53),
    Service.SSH: Speaker(ssh.exchange, 22),
    Service.SMTP: Speaker(smtp.exchange, 25, smtp.OPENING),
    Service.FTP: Speaker(plain.ftp_exchange, 21, plain.FTP_OPENING),
    Service.SMB: Speaker(plain.exchange, 445, plain.SMB_OPENING),
    Service.DCERPC: Speaker(plain.exchange, 135, plain.DCERPC_OPENING),
    None: Speaker(plain.exchange),
}
_UNANSWERED = plain.exchange, plain.ftp_exchange


@dataclass(frozen=True)
class Script:
    rules: tuple[Rule, ...]
    """The last is the one to fire."""
    plans: tuple[Plan, ...]
    service: Service | None

    @property
    def usual_port(self):
        return _SPEAKERS[self.service].port

    def messages(self, encoding=None):
        """(sender, bytes). Raises NoWitnessError."""
        speaker = _SPEAKERS[self.service]
        last = self.plans[-1]
        said = list(speaker.opening)
        for plan, following in itertools.pairwise(self.plans):
            said += speaker.exchange(plan)
            # An answer makes the next message a turn of its own, which anchored rules count from.
            if speaker.exchange in _UNANSWERED and following.sender is plan.sender:
                said.append((plan.sender.peer, b"ok\r\n"))
        return said + (http.exchange(last, encoding) if encoding else speaker.exchange(last))

    def encodings(self):
        return list(http.encodings_for(self.plans[-1])) if self.service is Service.HTTP else []

    def near_miss(self, rng):
        """Without the flowbits, or with one buffer spoiled. None if there is neither."""
        spoiled = self.plans[-1].spoiled()
        if len(self.plans) > 1 and (spoiled is None or rng.random() < 0.3):
            return replace(self, plans=self.plans[-1:])
        return spoiled and replace(self, plans=(*self.plans[:-1], spoiled))


def script_for(rule, setters, rng):
    rules = tuple(_with_setters(rule, setters, set()))
    plans = tuple(Plan(each, _sender(each), rng) for each in rules)
    named = (each for each in reversed(rules) if each.services)
    return Script(rules, plans, _service(next(named, rule)))


def _with_setters(rule, setters, seen):
    seen.add(rule.sid)
    for bit in rule.flowbits:
        setter = next((setters[name] for name in bit.names if name in setters), None)
        if bit.verb is FlowbitVerb.IS_SET and setter and setter.sid not in seen:
            yield from _with_setters(setter, setters, seen)
    yield rule


def _sender(rule):
    return SERVER if Fact.TO_CLIENT in rule.needs else CLIENT


def _service(rule):
    """None also for a rule that only excludes a service, and so allows a flow of none."""
    if Service.FAILED in rule.services:
        return None
    services = rule.services & _SPEAKERS.keys()
    if rule.protocol is Protocol.UDP:
        services &= {Service.DNS}
    is_mail = Service.SMTP in services and rule.destination.ports == ((25, 25),)
    return Service.SMTP if is_mail else min(services, default=None)
