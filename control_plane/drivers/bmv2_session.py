"""A connection to bmv2's own P4Runtime server."""

import collections
import contextlib
import itertools
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import json_format
from grpc import StatusCode

from control_plane.control_socket import PATIENCE_SECONDS
from control_plane.drivers.interface import (
    Digest,
    DriverError,
    TargetFullError,
    UnreachableError,
    UnsupportedError,
)
from control_plane.p4runtime.addresses import open_channel
from control_plane.p4runtime.arbitration import uint128
from control_plane.p4runtime.schema import Schema
from control_plane.p4runtime.status import DETAILS_KEY, number_of
from control_plane.p4runtime.stubs import p4d, p4i, p4r, p4r_grpc, rpc_status
from p4src.p4info import ProgramFiles

_UPDATES_IN_A_REQUEST = 1000
_MOST_DIGESTS = 65536

_ERRORS: dict[int, type[DriverError]] = {
    number_of(StatusCode.RESOURCE_EXHAUSTED): TargetFullError,
    number_of(StatusCode.UNIMPLEMENTED): UnsupportedError,
    number_of(StatusCode.UNAVAILABLE): UnreachableError,
    number_of(StatusCode.DEADLINE_EXCEEDED): UnreachableError,
    number_of(StatusCode.CANCELLED): UnreachableError,
}


class Session:
    """Any thread may call it. Reading leaves the switch's controller in place."""

    def __init__(self, socket: Path, program: ProgramFiles) -> None:
        self._program = program
        self.schema = Schema(json_format.Parse(program.p4info.read_text(), p4i.P4Info()))
        self._channel = open_channel(f"unix:{socket}")
        self._stub: Any = p4r_grpc.P4RuntimeStub(self._channel)
        self._outgoing: queue.SimpleQueue[p4r.StreamMessageRequest | None] = queue.SimpleQueue()
        self._control_lock = threading.Lock()
        self._election_id: p4r.Uint128 | None = None
        self._digests: collections.deque[Digest] = collections.deque(maxlen=_MOST_DIGESTS)
        self._has_digests = threading.Condition()

    def close(self) -> None:
        self._outgoing.put(None)
        self._channel.close()

    def has_pipeline(self) -> bool:
        get = p4r.GetForwardingPipelineConfigRequest
        with _explained():
            try:
                answer = self._stub.GetForwardingPipelineConfig(
                    get(response_type=get.COOKIE_ONLY), timeout=PATIENCE_SECONDS
                )
            except grpc.RpcError as error:
                if error.code() == StatusCode.FAILED_PRECONDITION:
                    return False
                raise
        return bool(answer.config.HasField("cookie"))

    def take_control(self) -> p4r.Uint128:
        """Becomes the primary controller, and gives the switch our program if it has none."""
        with self._control_lock:
            if self._election_id is None:
                election_id = self._win_election()
                if not self.has_pipeline():
                    self._set_pipeline(election_id)
                self._subscribe_to_digests(election_id)
                self._election_id = election_id
            return self._election_id

    def read(self, **entity: Any) -> list[p4r.Entity]:
        request = p4r.ReadRequest(entities=[p4r.Entity(**entity)])
        with _explained():
            answers = self._stub.Read(request, timeout=PATIENCE_SECONDS)
            return [each for answer in answers for each in answer.entities]

    def write(self, updates: Iterable[p4r.Update], tolerated: StatusCode | None = None) -> None:
        """bmv2 goes on after an update that it refuses."""
        self._write(self.take_control(), updates, tolerated)

    def take_digests(self, timeout: float) -> list[Digest]:
        self.take_control()
        with self._has_digests:
            self._has_digests.wait_for(lambda: self._digests, timeout)
            taken = list(self._digests)
            self._digests.clear()
        return taken

    def _write(
        self, election_id: p4r.Uint128, updates: Iterable[p4r.Update], tolerated: StatusCode | None
    ) -> None:
        remaining = iter(updates)
        while batch := list(itertools.islice(remaining, _UPDATES_IN_A_REQUEST)):
            request = p4r.WriteRequest(election_id=election_id, updates=batch)
            with _explained(tolerated):
                self._stub.Write(request, timeout=PATIENCE_SECONDS)

    def _win_election(self) -> p4r.Uint128:
        # The latest control plane wins, even before the switch has seen the last one go.
        election_id = uint128(time.monotonic_ns())
        self._outgoing.put(None)
        self._outgoing = queue.SimpleQueue()
        bid = p4r.MasterArbitrationUpdate(election_id=election_id)
        self._outgoing.put(p4r.StreamMessageRequest(arbitration=bid))
        stream = self._stub.StreamChannel(iter(self._outgoing.get, None))
        with _explained():
            status = next(stream).arbitration.status
        if status.code != number_of(StatusCode.OK):
            raise DriverError(f"bmv2 has another controller: {status.message}")
        threading.Thread(target=self._receive, args=[stream], name="bmv2", daemon=True).start()
        return election_id

    def _set_pipeline(self, election_id: p4r.Uint128) -> None:
        request = p4r.SetForwardingPipelineConfigRequest(election_id=election_id)
        request.action = request.VERIFY_AND_COMMIT
        request.config.p4info.CopyFrom(self.schema.p4info)
        request.config.p4_device_config = self._program.bmv2_json.read_bytes()
        request.config.cookie.cookie = 1
        with _explained():
            self._stub.SetForwardingPipelineConfig(request, timeout=PATIENCE_SECONDS)

    def _subscribe_to_digests(self, election_id: p4r.Uint128) -> None:
        config = p4r.DigestEntry.Config(max_list_size=1)
        updates = (
            update("INSERT", digest_entry=p4r.DigestEntry(digest_id=digest, config=config))
            for digest in self.schema.digests.by_id
        )
        self._write(election_id, updates, StatusCode.ALREADY_EXISTS)

    def _receive(self, stream: Iterator[p4r.StreamMessageResponse]) -> None:
        with contextlib.suppress(grpc.RpcError):
            for message in stream:
                if not message.HasField("digest"):
                    continue
                digest, list_id = message.digest.digest_id, message.digest.list_id
                receipt = p4r.DigestListAck(digest_id=digest, list_id=list_id)
                self._outgoing.put(p4r.StreamMessageRequest(digest_ack=receipt))
                with self._has_digests:
                    self._digests += (Digest(digest, _numbers(x)) for x in message.digest.data)
                    self._has_digests.notify()


def update(operation: str, **entity: Any) -> p4r.Update:
    return p4r.Update(type=p4r.Update.Type.Value(operation), entity=p4r.Entity(**entity))


def _numbers(data: p4d.P4Data) -> tuple[int, ...]:
    members = data.struct.members or data.tuple.members or [data]
    return tuple(int.from_bytes(member.bitstring) for member in members)


def _causes(error: grpc.RpcError) -> list[tuple[int, str]]:
    """Those of a batch's items, or else that of the call."""
    causes = []
    metadata: Any = error.trailing_metadata() or ()
    for key, value in metadata:
        if key == DETAILS_KEY:
            for detail in rpc_status.Status.FromString(value).details:
                item = p4r.Error.FromString(detail.value)
                if item.canonical_code:
                    causes.append((item.canonical_code, item.message))
    return causes or [(number_of(error.code()), error.details() or error.code().name)]


@contextlib.contextmanager
def _explained(tolerated: StatusCode | None = None) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        for code, message in _causes(error):
            if tolerated is None or code != number_of(tolerated):
                raise _ERRORS.get(code, DriverError)(f"bmv2: {message}") from None
