"""Fills one capture with many flows, each aimed at some rules."""

from collections import Counter
from dataclasses import replace

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Protocol
from tests.streams.delivery import Delivery, unusual_connection
from tests.streams.messages import Message, message_near, padding
from tests.support.connection import CLIENT, SERVER
from tests.support.frames import UDP


class Traffic:
    def __init__(self, rng, inline=False):
        self._rng, self._inline = rng, inline
        self._flows = []
        self.mishaps = Counter()

    def add_dialogue(self, rules):
        """Several turns, with hits and near misses of rules that share a header."""
        rng = self._rng
        connection, usual_sender = unusual_connection(rules[0], rng)
        messages = []
        for _ in range(rng.choice([1, 1, 2, 3, 6]) * len(rules)):
            rule = rng.choice(rules)
            sender = usual_sender
            if rule.needs & (Fact.TO_SERVER | Fact.TO_CLIENT):
                sender = CLIENT if Fact.TO_SERVER in rule.needs else SERVER
            if rng.random() < 0.05:
                sender = sender.peer
            if rng.random() < 0.2:
                messages.append(Message(sender, padding(rng)))
            if rng.random() < 0.6:
                messages.append(Message(sender.peer, b"ok"))
            messages.append(Message(sender, message_near(rule, rng) or b"?"))
        if rules[0].protocol is Protocol.UDP:
            self._add_datagrams(connection, messages)
        else:
            self.add_messages(connection, messages)

    def add_messages(self, connection, messages):
        delivery = Delivery(connection, self._rng, self._inline).send(messages)
        self._flows.append(delivery.packets)
        self.mishaps += delivery.mishaps
        self.mishaps["IPv6" if delivery.packets[0].is_ipv6 else "IPv4"] += 1

    def packets(self):
        return interleaved(self._flows, self._rng)

    def _add_datagrams(self, connection, messages):
        segments = [connection.packet(message.sender, 0, message.data) for message in messages]
        self._flows.append([replace(segment, protocol=UDP) for segment in segments])


def interleaved(flows, rng):
    turns = [remaining for flow in flows for remaining in [iter(flow)] * len(flow)]
    rng.shuffle(turns)
    return [next(remaining) for remaining in turns]
