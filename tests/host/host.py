"""Drives harness.c."""

import json
import struct
import subprocess

from dfa_compiler.host import build_host_database
from dfa_compiler.model import SourceFile
from dfa_compiler.rules import load_rules
from tests.host.messages import FETCH, Message

_OPEN, _RECEIVE, _REPORT, _CLOSE = range(4)


def parsed(*rules):
    """A rule may be only its options. Its sid is its place, from 1."""
    whole = (
        rule if rule.endswith(")") else f"alert tcp any any -> any any ({rule})" for rule in rules
    )
    lines = (f"{rule[:-1]} sid:{sid};)" for sid, rule in enumerate(whole, 1))
    loaded = load_rules([SourceFile("test.rules", "\n".join(lines).encode())], {})
    assert not loaded.refused
    return loaded.rules


class HostError(Exception):
    pass


class Host:
    def __init__(self, harness, eve_path):
        self._process = subprocess.Popen(
            [harness, eve_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._eve_path = eve_path
        self._events_taken = 0
        self._is_open = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:
            self.close()
        assert self._process.returncode == 0

    def load(self, *rules, largest_body=9000):
        self.open(build_host_database(parsed(*rules)), largest_body)

    def open(self, database, largest_body=9000):
        self.close()
        self._succeed(_OPEN, database, largest_body)
        self._is_open, self._events_taken = True, 0

    def close(self):
        if self._is_open:
            self._is_open = False
            self._succeed(_CLOSE)

    def send(self, message, seconds=0):
        """Returns the messages that the host sends in return."""
        parts = self._request(_RECEIVE, bytes(message), round(seconds * 10**6) * 1000)
        return [Message.parse(part) for part in parts]

    def verdict(self, suspect, stream=None, seconds=0):
        """Answers every fetch at once."""
        pending = self.send(suspect, seconds)
        while pending[0].kind == FETCH:
            pending += self.send(stream.filled(pending.pop(0)))
        (verdict,) = pending
        return verdict

    def sids(self, suspect, stream=None, seconds=0):
        """The rules that alert."""
        assert not self.verdict(suspect, stream, seconds).failed
        return [event["alert"]["signature_id"] for event in self.take_events()]

    def take_events(self):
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
