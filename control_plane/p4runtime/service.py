"""The six calls of P4Runtime v1."""

import contextlib
import itertools
import threading
from collections.abc import Iterable, Iterator

import grpc
from grpc import StatusCode

from control_plane.errors import CommandError
from control_plane.p4runtime import WEIR_ROLE, writes
from control_plane.p4runtime.arbitration import Arbiter, Controller, check_device
from control_plane.p4runtime.cells import PIPELINE, WHOLE, CookieCell
from control_plane.p4runtime.digest_lists import DigestLists
from control_plane.p4runtime.reads import Reader
from control_plane.p4runtime.status import (
    StatusError,
    abort_batch,
    code_of,
    denied,
    invalid,
    not_found,
    number_of,
    unimplemented,
)
from control_plane.p4runtime.stubs import p4r
from control_plane.p4runtime.switch import Switch

API_VERSION = "1.4.1"
MAX_STREAMS = 32

_CHUNK_BYTES = 512 * 1024
"""Well below the 4 MiB that a client takes by default."""

_Set = p4r.SetForwardingPipelineConfigRequest
_Get = p4r.GetForwardingPipelineConfigRequest


@contextlib.contextmanager
def _reported(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except CommandError as error:
        context.abort(code_of(error), str(error))


def _chunks(entities: Iterable[p4r.Entity]) -> Iterator[p4r.ReadResponse]:
    response, size = p4r.ReadResponse(), 0
    for entity in entities:
        entity_size = entity.ByteSize()
        if size and size + entity_size > _CHUNK_BYTES:
            yield response
            response, size = p4r.ReadResponse(), 0
        response.entities.append(entity)
        size += entity_size
    yield response


class Service:
    def __init__(self, switch: Switch) -> None:
        self._lock = switch.lock
        self._store = switch.store
        self._program = switch.program
        self._arbiter = Arbiter()
        self._digests = DigestLists(switch.store, self._arbiter)
        self._streams = threading.Semaphore(MAX_STREAMS)
        self._saved_config: p4r.ForwardingPipelineConfig | None = None
        if switch.program.digests.by_id:
            switch.digests.listen(self._digests.add, self._digests.is_any_enabled)

    def close(self) -> None:
        self._digests.stop()

    def Capabilities(
        self, request: p4r.CapabilitiesRequest, context: grpc.ServicerContext
    ) -> p4r.CapabilitiesResponse:
        if request.device_id:
            with _reported(context):
                check_device(request.device_id)
        return p4r.CapabilitiesResponse(p4runtime_api_version=API_VERSION)

    def Write(self, request: p4r.WriteRequest, context: grpc.ServicerContext) -> p4r.WriteResponse:
        with _reported(context), self._lock:
            outcomes = writes.write(self._store, self._arbiter.writer_access(request), request)
        if any(outcomes):
            abort_batch(context, outcomes)
        return p4r.WriteResponse()

    def Read(
        self, request: p4r.ReadRequest, context: grpc.ServicerContext
    ) -> Iterator[p4r.ReadResponse]:
        answers = []
        outcomes: writes.Outcomes = []
        with _reported(context), self._lock:
            check_device(request.device_id)
            reader = Reader(self._store, self._arbiter.reader_access(request.role))
            for entity in request.entities:
                try:
                    answers.append(reader.read(entity))
                    outcomes.append(None)
                except CommandError as error:
                    outcomes.append(error)
        yield from _chunks(itertools.chain.from_iterable(answers))
        if any(outcomes):
            abort_batch(context, outcomes)

    def GetForwardingPipelineConfig(
        self, request: _Get, context: grpc.ServicerContext
    ) -> p4r.GetForwardingPipelineConfigResponse:
        kind = request.response_type
        config = p4r.ForwardingPipelineConfig()
        with _reported(context), self._lock:
            check_device(request.device_id)
            if kind not in _Get.ResponseType.values():
                raise invalid(f"no response type has the number {kind}")
            if cell := self._store.cells[PIPELINE].get(WHOLE):
                config.cookie.cookie = cell.cookie
        if kind in (_Get.ALL, _Get.P4INFO_AND_COOKIE):
            config.p4info.CopyFrom(self._program.p4info)
        if kind in (_Get.ALL, _Get.DEVICE_CONFIG_AND_COOKIE):
            config.p4_device_config = self._program.device_config
        return p4r.GetForwardingPipelineConfigResponse(config=config)

    def SetForwardingPipelineConfig(
        self, request: _Set, context: grpc.ServicerContext
    ) -> p4r.SetForwardingPipelineConfigResponse:
        with _reported(context), self._lock:
            access = self._arbiter.writer_access(request)
            if not access.sets_pipeline:
                raise denied(f"the role {access.role!r} lacks can_push_pipeline")
            self._set_pipeline(request, access.role)
        return p4r.SetForwardingPipelineConfigResponse()

    def _set_pipeline(self, request: _Set, role: str) -> None:
        action = request.action
        if action == _Set.UNSPECIFIED or action not in _Set.Action.values():
            raise invalid("the request has no action")
        if action == _Set.COMMIT:
            if request.HasField("config"):
                raise invalid("COMMIT takes no config")
            if self._saved_config is None:
                raise not_found("no config was saved with VERIFY_AND_SAVE")
            self._commit(self._saved_config, cleared_role=None)
            return
        if not request.HasField("config"):
            raise invalid("the request has no config")
        self._program.verify(request.config)
        if action == _Set.VERIFY_AND_SAVE:
            self._saved_config = request.config
        elif action != _Set.VERIFY:
            clears = action == _Set.VERIFY_AND_COMMIT and role != WEIR_ROLE
            self._commit(request.config, cleared_role=role if clears else None)

    def _commit(self, config: p4r.ForwardingPipelineConfig, cleared_role: str | None) -> None:
        """Clients commit as they connect, which must not cut the wire or lift the policy."""
        with self._store.transaction():
            for object_id, cells in list(self._store.cells.items()):
                for key in [key for key, cell in cells.items() if cell.role == cleared_role]:
                    self._store.put(object_id, key, None)
            cookie = CookieCell(config.cookie.cookie) if config.HasField("cookie") else None
            self._store.put(PIPELINE, WHOLE, cookie)
        self._saved_config = None

    def StreamChannel(
        self, requests: Iterator[p4r.StreamMessageRequest], context: grpc.ServicerContext
    ) -> Iterator[p4r.StreamMessageResponse]:
        # Each stream takes a thread of the server's, and some must stay free for other calls.
        if not self._streams.acquire(blocking=False):
            context.abort(StatusCode.RESOURCE_EXHAUSTED, f"{MAX_STREAMS} streams are open already")
        controller = Controller()
        threading.Thread(target=self._listen, args=(controller, requests), daemon=True).start()
        while (message := controller.outbox.get()) is not None:
            if isinstance(message, StatusError):
                context.abort(message.code, str(message))
            yield message

    def _listen(self, controller: Controller, requests: Iterator[p4r.StreamMessageRequest]) -> None:
        ending = None
        try:
            for request in requests:
                self._receive(controller, request)
        except StatusError as error:
            ending = error
        except grpc.RpcError:
            pass  # The client has gone.
        finally:
            self._arbiter.leave(controller)
            self._digests.drop(controller)
            self._streams.release()
            controller.outbox.put(ending)

    def _receive(self, controller: Controller, request: p4r.StreamMessageRequest) -> None:
        if controller.is_behind() and not request.HasField("digest_ack"):
            raise StatusError(
                StatusCode.RESOURCE_EXHAUSTED, "the controller does not read its stream"
            )
        if request.HasField("arbitration"):
            # A new primary waits for the last write of the old one.
            with self._lock:
                self._arbiter.arbitrate(controller, request.arbitration)
            return
        report = p4r.StreamError()
        try:
            if request.HasField("digest_ack"):
                report.digest_list_ack.digest_list_ack.CopyFrom(request.digest_ack)
                if controller not in self._arbiter.primaries(request.digest_ack.digest_id):
                    raise denied("only a primary controller acknowledges digests")
                self._digests.acknowledge(controller, request.digest_ack)
            elif request.HasField("packet"):
                report.packet_out.packet_out.CopyFrom(request.packet)
                raise unimplemented("Weir has no CPU port, and so no packet-out")
            elif request.HasField("other"):
                report.other.other.CopyFrom(request.other)
                raise unimplemented("Weir has no stream messages of its own")
            else:
                report.other.SetInParent()
                raise invalid("the message is empty")
        except StatusError as error:
            report.canonical_code, report.message = number_of(error.code), str(error)
            controller.offer(p4r.StreamMessageResponse(error=report))
