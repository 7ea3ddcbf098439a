"""The P4Runtime client of Weir's own commands."""

import contextlib
import functools
import queue
import threading
from collections.abc import Iterable, Iterator
from types import TracebackType
from typing import Any, Self

import grpc
from grpc import StatusCode

from control_plane.drivers.interface import Change, CloneSession, Count, Operation, Rates
from control_plane.errors import CommandError
from control_plane.p4runtime import DEVICE_ID, WEIR_ROLE, externs
from control_plane.p4runtime.addresses import Tls, open_channel
from control_plane.p4runtime.arbitration import election_id_of, uint128
from control_plane.p4runtime.cells import Record
from control_plane.p4runtime.entries import check_names, decode_entry, encode_entry, encode_key
from control_plane.p4runtime.schema import Schema
from control_plane.p4runtime.status import StatusError, number_of
from control_plane.p4runtime.stubs import p4r, p4r_grpc

_TIMEOUT_SECONDS = 120


class Client:
    """Reads need no arbitration. Writes take a role of their own, and so unseat no controller."""

    def __init__(self, address: str, tls: Tls | None = None) -> None:
        self.address = address
        self.channel = open_channel(address, tls)
        self._stub: Any = p4r_grpc.P4RuntimeStub(self.channel)
        self._bids: queue.SimpleQueue[p4r.StreamMessageRequest | None] = queue.SimpleQueue()
        self._stream: Any = None
        self._election_id: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        self._bids.put(None)
        self.channel.close()

    @functools.cached_property
    def schema(self) -> Schema:
        get = p4r.GetForwardingPipelineConfigRequest
        request = get(device_id=DEVICE_ID, response_type=get.P4INFO_AND_COOKIE)
        with self._explained():
            response = self._stub.GetForwardingPipelineConfig(request, timeout=_TIMEOUT_SECONDS)
        return Schema(response.config.p4info)

    def claim(self) -> None:
        """Waits until no other `weir` command is writing, and keeps them out until `close`."""
        while self._election_id is None:
            self._bids.put(None)
            self._bids = queue.SimpleQueue()
            self._stream = self._stub.StreamChannel(iter(self._bids.get, None))
            deadline = threading.Timer(_TIMEOUT_SECONDS, self._stream.cancel)
            deadline.daemon = True
            deadline.start()
            try:
                self._election_id = self._win_election()
            finally:
                deadline.cancel()

    def read(self, table: str | None = None) -> list[Record]:
        """Without a name, all the tables that controllers may write."""
        table_id = self.schema.tables.named(table).id if table else 0
        return self._records(p4r.TableEntry(table_id=table_id))

    def default_entry(self, table: str) -> Record:
        table_id = self.schema.tables.named(table).id
        return self._records(p4r.TableEntry(table_id=table_id, is_default_action=True))[0]

    def write(self, changes: Iterable[Change]) -> None:
        """All or none. To delete a default entry is to reset it."""
        request = p4r.WriteRequest()
        for change in changes:
            entry, table = change.entry, self.schema.tables.named(change.entry.table)
            check_names(table, entry)
            operation = Operation.MODIFY if entry.is_default else change.operation
            message = request.updates.add(type=operation.name).entity.table_entry
            if change.operation == Operation.DELETE:
                encode_key(table, entry, message)
            else:
                encode_entry(table, entry, message)
                message.metadata = change.metadata
        self._write(request)

    def meters(self, name: str, indices: Iterable[int] | None = None) -> dict[int, Rates]:
        """Those that have rates, among the indices or in the whole array."""
        meter = self.schema.meters.named(name).preamble.id
        wanted = [None] if indices is None else [p4r.Index(index=index) for index in indices]
        queries = (p4r.Entity(meter_entry=p4r.MeterEntry(meter_id=meter, index=i)) for i in wanted)
        found = (entity.meter_entry for entity in self.entities(*queries))
        return {
            m.index.index: externs.decode_rates(m.config) for m in found if m.HasField("config")
        }

    def set_meter(self, name: str, indices: int | range | None, rates: Rates | None) -> None:
        """Without indices, sets the whole array."""
        meter = self.schema.meters.named(name)
        entry = p4r.MeterEntry(meter_id=meter.preamble.id, config=externs.encode_rates(rates))
        update = p4r.Update(type=p4r.Update.MODIFY, entity=p4r.Entity(meter_entry=entry))
        request = p4r.WriteRequest()
        for index in externs.meter_indices(indices, meter):
            if index is not None:
                update.entity.meter_entry.index.index = index
            request.updates.append(update)
        self._write(request)

    def clone_sessions(self) -> dict[int, CloneSession]:
        found = self.entities(_clone_entity(p4r.CloneSessionEntry()))
        sessions = (each.packet_replication_engine_entry.clone_session_entry for each in found)
        return {each.session_id: externs.decode_clone_session(each) for each in sessions}

    def set_clone_session(self, session: int, clone: CloneSession | None) -> None:
        entry = p4r.CloneSessionEntry(session_id=session)
        exists = session in self.clone_sessions()
        if clone:
            entry.replicas.extend(externs.encode_replicas(clone.replicas, in_bytes=True))
            entry.packet_length_bytes = clone.truncate_to
            self._write_one(Operation.MODIFY if exists else Operation.INSERT, _clone_entity(entry))
        elif exists:
            self._write_one(Operation.DELETE, _clone_entity(entry))

    def counts(self, name: str) -> list[Count]:
        query = p4r.CounterEntry(counter_id=self.schema.counters.named(name).preamble.id)
        found = self.entities(p4r.Entity(counter_entry=query))
        return [externs.decode_count(entity.counter_entry.data) for entity in found]

    def entities(self, *queries: p4r.Entity) -> Iterator[p4r.Entity]:
        request = p4r.ReadRequest(device_id=DEVICE_ID, entities=queries)
        with self._explained():
            for response in self._stub.Read(request, timeout=_TIMEOUT_SECONDS):
                yield from response.entities

    def _records(self, query: p4r.TableEntry) -> list[Record]:
        messages = (entity.table_entry for entity in self.entities(p4r.Entity(table_entry=query)))
        tables = self.schema.tables
        return [Record(decode_entry(tables.get(m.table_id), m), m.metadata) for m in messages]

    def _write_one(self, operation: Operation, entity: p4r.Entity) -> None:
        request = p4r.WriteRequest()
        request.updates.add(type=operation.name, entity=entity)
        self._write(request)

    def _write(self, request: p4r.WriteRequest) -> None:
        self.claim()
        assert self._election_id is not None
        request.device_id, request.role = DEVICE_ID, WEIR_ROLE
        request.election_id.CopyFrom(uint128(self._election_id))
        request.atomicity = request.ROLLBACK_ON_ERROR
        with self._explained():
            self._stub.Write(request, timeout=_TIMEOUT_SECONDS)

    def _bid(self, election_id: int | None) -> None:
        update = p4r.MasterArbitrationUpdate(
            device_id=DEVICE_ID,
            role=p4r.Role(name=WEIR_ROLE),
            election_id=None if election_id is None else uint128(election_id),
        )
        self._bids.put(p4r.StreamMessageRequest(arbitration=update))

    def _win_election(self) -> int | None:
        """All commands bid the same id, so the server lets in only one. None if another won."""
        self._bid(None)
        try:
            with self._explained():
                for message in self._stream:
                    if not message.HasField("arbitration"):
                        continue
                    code, highest = (
                        message.arbitration.status.code,
                        election_id_of(message.arbitration),
                    )
                    if code == number_of(StatusCode.OK):
                        return highest
                    if code == number_of(StatusCode.NOT_FOUND):
                        self._bid(highest or 1)
        except StatusError as error:
            if error.code == StatusCode.INVALID_ARGUMENT and "election id" in str(error):
                return None
            if error.code == StatusCode.CANCELLED:
                raise CommandError("another `weir` command is still writing the tables") from None
            raise
        raise CommandError(f"{self.address}: the P4Runtime server ended the stream")

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            reason = error.details() or error.code().name
            if error.code() == StatusCode.UNAVAILABLE:
                reason = f"{self.address}: no answer from Weir ({reason.split('last error: ')[-1]})"
            raise StatusError(error.code(), reason) from None


def _clone_entity(entry: p4r.CloneSessionEntry) -> p4r.Entity:
    replication = p4r.PacketReplicationEngineEntry(clone_session_entry=entry)
    return p4r.Entity(packet_replication_engine_entry=replication)
