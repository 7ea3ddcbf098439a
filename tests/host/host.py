"""Drives harness.c."""

import json
import struct
import subprocess
import time

from dfa_compiler.host import build_host_database
from dfa_compiler.host.policy import encode_host_policy
from dfa_compiler.model import SourceFile
from dfa_compiler.rules import load_rules
from tests.host.messages import FETCH, Message

_OPEN, _RECEIVE, _REPORT, _CLOSE, _OPEN_LIVE, _LOAD, _FREE, _SET_POLICY = range(8)
_REOPEN_LOGS, _TICK, _USE_WORKER, _FLOOD, _END_FLOOD = range(8, 13)
_PATIENCE_SECONDS = 30


def parsed(*rules):
    """A rule may be only its options. Unless it has a sid, that is its place, from 1."""
    whole = (
        rule if rule.endswith(")") else f"alert tcp any any -> any any ({rule})" for rule in rules
    )
    lines = (
        rule if "sid:" in rule else f"{rule[:-1]} sid:{sid};)" for sid, rule in enumerate(whole, 1)
    )
    loaded = load_rules([SourceFile("test.rules", "\n".join(lines).encode())], {})
    assert not loaded.refused
    return loaded.rules


def database(*rules):
    return build_host_database(parsed(*rules))


def wait_for(condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


class HostError(Exception):
    pass


class Host:
    def __init__(self, harness, eve_path, stderr=None):
        self._process = subprocess.Popen(
            [harness, eve_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
        )
        self.pid = self._process.pid
        self._eve_path = eve_path
        self._events_taken = 0
        self._is_open = False
        self.generation = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:
            self.close()
        assert self._process.returncode == 0

    def load(self, *rules, largest_body=9000):
        self.open(database(*rules), largest_body)

    def open(self, database, largest_body=9000):
        self.close()
        self._succeed(_OPEN, database, largest_body)
        self._is_open, self._events_taken, self.generation = True, 0, 0

    def go_live(self, *rules, keep_log=False):
        """With two workers."""
        self.close()
        if not keep_log:
            self._eve_path.write_bytes(b"")
        self._succeed(_OPEN_LIVE, database(*rules), 9000)
        self._is_open, self._events_taken, self.generation = True, 0, 0

    def load_bank(self, generation, image):
        self._succeed(_LOAD, image, generation)

    def free_bank(self, generation):
        self._succeed(_FREE, b"", generation)

    def reload(self, *rules, image=None):
        old, self.generation = self.generation, (self.generation + 1) % 256
        self.load_bank(self.generation, image or database(*rules))
        self.free_bank(old)

    def set_policy(self, rule_classes=(), rulings=(), image=None):
        self._succeed(_SET_POLICY, image or encode_host_policy(rule_classes, rulings))

    def reopen_logs(self):
        self._succeed(_REOPEN_LOGS)

    def use_worker(self, worker):
        self._request(_USE_WORKER, number=worker)

    def tick(self, seconds):
        return [Message.parse(part) for part in self._request(_TICK, number=int(seconds * 10**9))]

    def flood(self, suspect):
        self._request(_FLOOD, bytes(suspect))

    def end_flood(self):
        """Returns the number of verdicts."""
        return int(self._request(_END_FLOOD)[0])

    def close(self):
        if self._is_open:
            self._is_open = False
            self._succeed(_CLOSE)

    def send(self, message, seconds=0):
        """Returns the messages that the host sends in return."""
        parts = self._request(_RECEIVE, bytes(message), round(seconds * 10**6) * 1000)
        return [Message.parse(part) for part in parts]

    def verdict(self, suspect, stream=None, seconds=0):
        """For the latest generation, unless it names one. Answers every fetch at once."""
        pending = self.send(suspect.but(generation=suspect.generation or self.generation), seconds)
        while pending[0].kind == FETCH:
            pending += self.send(stream.filled(pending.pop(0)))
        (verdict,) = pending
        return verdict

    def sids(self, suspect, stream=None, seconds=0):
        """The rules that alert."""
        assert not self.verdict(suspect, stream, seconds).failed
        return [event["alert"]["signature_id"] for event in self.take_events()]

    def take_events(self):
        alerts = self.counter("alerts")
        wait_for(lambda: self._eve_path.read_bytes().count(b"\n") >= alerts)
        lines = self._eve_path.read_bytes().splitlines()[self._events_taken :]
        self._events_taken += len(lines)
        return [json.loads(line) for line in lines]

    def report(self):
        return json.loads(self._request(_REPORT)[0])

    def counter(self, name):
        return self.report()["host"][name]

    def _succeed(self, *request):
        if errors := self._request(*request):
            raise HostError(errors[0].decode())

    def _request(self, operation, data=b"", number=0):
        self._process.stdin.write(struct.pack("=IIQ", operation, len(data), number) + data)
        self._process.stdin.flush()
        parts = []
        while length := struct.unpack("=I", self._process.stdout.read(4))[0]:
            parts.append(self._process.stdout.read(length))
        return parts
