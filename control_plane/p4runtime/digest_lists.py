"""Gathers digests into lists for the primary controllers, and holds back repeats until an ack."""

import itertools
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from control_plane.drivers.interface import Digest
from control_plane.p4runtime.arbitration import Arbiter, Controller
from control_plane.p4runtime.cells import WHOLE, DigestCell
from control_plane.p4runtime.externs import encode_data
from control_plane.p4runtime.store import Store
from control_plane.p4runtime.stubs import p4r

_MAX_LIST_SIZE = 1024
_MAX_UNACKNOWLEDGED = 65536

_Values = tuple[int, ...]


@dataclass
class _Feed:
    """One kind of digest on its way to one controller."""

    waiting: dict[_Values, None] = field(default_factory=dict)
    due_ns: int = 0
    sent: dict[int, tuple[int, list[_Values]]] = field(default_factory=dict)
    """The time and contents of each list that awaits its ack, oldest first."""
    unacknowledged: set[_Values] = field(default_factory=set)

    def forget(self, list_id: int) -> None:
        if sent := self.sent.pop(list_id, None):
            self.unacknowledged.difference_update(sent[1])

    def expire(self, horizon_ns: int) -> None:
        while self.sent:
            list_id, (sent_ns, _) = next(iter(self.sent.items()))
            if sent_ns > horizon_ns and len(self.unacknowledged) <= _MAX_UNACKNOWLEDGED:
                return
            self.forget(list_id)


class DigestLists:
    def __init__(self, store: Store, arbiter: Arbiter) -> None:
        self._program = store.program
        # Read without the switch's lock, so that a long write does not hold up reports.
        self._settings = {digest: store.cells[digest] for digest in store.program.digests.by_id}
        self._arbiter = arbiter
        self._feeds: dict[tuple[Controller, int], _Feed] = {}
        self._list_ids = itertools.count(1)
        self._changed = threading.Condition()
        self._is_stopped = False
        self._timer = threading.Thread(target=self._send_when_due, name="digest lists", daemon=True)
        self._timer.start()

    def is_any_enabled(self) -> bool:
        return any(WHOLE in cells for cells in self._settings.values())

    def add(self, digests: Sequence[Digest]) -> None:
        with self._changed:
            for digest_id, group in itertools.groupby(digests, lambda digest: digest.id):
                if settings := self._settings[digest_id].get(WHOLE):
                    values = [digest.values for digest in group]
                    for controller in self._arbiter.primaries(digest_id):
                        self._feed(controller, digest_id, settings, values)
            self._changed.notify()

    def acknowledge(self, controller: Controller, ack: p4r.DigestListAck) -> None:
        self._program.digests.get(ack.digest_id)
        with self._changed:
            if feed := self._feeds.get((controller, ack.digest_id)):
                feed.forget(ack.list_id)

    def drop(self, controller: Controller) -> None:
        with self._changed:
            for digest_id in self._settings:
                self._feeds.pop((controller, digest_id), None)

    def stop(self) -> None:
        with self._changed:
            self._is_stopped = True
            self._changed.notify()
        self._timer.join()

    def _feed(
        self, controller: Controller, digest_id: int, settings: DigestCell, values: list[_Values]
    ) -> None:
        feed = self._feeds.setdefault((controller, digest_id), _Feed())
        limit = min(settings.max_list_size or _MAX_LIST_SIZE, _MAX_LIST_SIZE)
        for each in values:
            now = time.monotonic_ns()
            feed.expire(now - settings.ack_timeout_ns)
            if each in feed.unacknowledged:
                continue
            if not feed.waiting:
                feed.due_ns = now + settings.max_timeout_ns
            feed.waiting[each] = None
            if len(feed.waiting) >= limit or now >= feed.due_ns:
                self._send(controller, digest_id, feed)

    def _send(self, controller: Controller, digest_id: int, feed: _Feed) -> None:
        contents, feed.waiting = list(feed.waiting), {}
        if controller.is_behind() or WHOLE not in self._settings[digest_id]:
            return
        spec, types = self._program.digests.get(digest_id).type_spec, self._program.p4info.type_info
        message = p4r.DigestList(
            digest_id=digest_id,
            list_id=next(self._list_ids),
            data=[encode_data(iter(values), spec, types) for values in contents],
            timestamp=time.time_ns(),
        )
        feed.sent[message.list_id] = time.monotonic_ns(), contents
        feed.unacknowledged.update(contents)
        controller.offer(p4r.StreamMessageResponse(digest=message))

    def _send_when_due(self) -> None:
        with self._changed:
            while not self._is_stopped:
                now = time.monotonic_ns()
                for (controller, digest_id), feed in self._feeds.items():
                    if feed.waiting and feed.due_ns <= now:
                        self._send(controller, digest_id, feed)
                waits = [(f.due_ns - now) / 1e9 for f in self._feeds.values() if f.waiting]
                self._changed.wait(min(threading.TIMEOUT_MAX, *waits) if waits else None)
