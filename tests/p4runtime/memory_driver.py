"""A target that only remembers what it is told."""

import queue
from collections import defaultdict

from control_plane.drivers.interface import Count, Driver, Operation, TargetFullError


def identity(entry):
    return entry.table, frozenset(entry.match.items()), entry.priority, entry.is_default


class MemoryDriver(Driver):
    writes_at_once = True

    def __init__(self):
        self.entries = {}
        self.batches = 0
        self.counts = defaultdict(Count)
        self.meters = {}
        self.meter_calls = 0
        self.registers = defaultdict(int)
        self.sessions = {}
        self.groups = {}
        self.digests = queue.SimpleQueue()
        self.refuses = lambda entry: False
        self.after_write = lambda: None

    def table(self, name):
        return [e for e in self.entries.values() if e.table == name and not e.is_default]

    def write(self, changes):
        if any(c.operation != Operation.DELETE and self.refuses(c.entry) for c in changes):
            raise TargetFullError("no memory for this entry")
        self.batches += 1
        for change in changes:
            key = identity(change.entry)
            if change.operation == Operation.DELETE:
                for cells in self.entries, self.counts, self.meters:
                    cells.pop(key, None)
            else:
                self.entries[key] = change.entry
        self.after_write()

    def read_counters(self, counter, indices):
        return [self.counts[counter, index] for index in indices]

    def read_direct_counters(self, entries):
        return [self.counts[identity(entry)] for entry in entries]

    def set_meters(self, meter, indices, rates):
        self.meter_calls += 1
        for index in indices:
            _set(self.meters, index, rates)

    def set_direct_meter(self, entry, rates):
        _set(self.meters, identity(entry), rates)

    def read_registers(self, register, indices):
        return [self.registers[register, index] for index in indices]

    def write_registers(self, register, indices, value):
        self.registers.update({(register, index): value for index in indices})

    def set_clone_session(self, session, clone):
        _set(self.sessions, session, clone)

    def set_multicast_group(self, group, replicas):
        _set(self.groups, group, replicas)

    def take_digests(self, timeout):
        try:
            return self.digests.get(timeout=min(timeout, 0.01))
        except queue.Empty:
            return []

    def load_bank(self, generation, nic_tables, classifiers):
        raise NotImplementedError

    def free_bank(self, generation):
        raise NotImplementedError

    def stats(self):
        raise NotImplementedError


def _set(cells, key, value):
    if value is None:
        cells.pop(key, None)
    else:
        cells[key] = value
