"""All that is said on a flow for a rule to fire: the rules that set its flowbits, then itself."""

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
        said = list(speaker.opening)
        for plan in self.plans:
            encodes = encoding and plan is self.plans[-1]
            more = http.exchange(plan, encoding) if encodes else speaker.exchange(plan)
            # Anchored rules count from the start of a turn, so each message gets its own.
            if said and said[-1][0] is more[0][0]:
                said.append((more[0][0].peer, b"NOOP\r\n"))
            said += more
        return said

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
