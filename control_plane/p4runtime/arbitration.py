"""Which controller is primary for each role, and what a role may touch."""

import queue
import threading
from dataclasses import dataclass, field

from google.protobuf import any_pb2
from google.protobuf.message import DecodeError
from grpc import StatusCode

from control_plane.p4runtime import DEVICE_ID
from control_plane.p4runtime.status import StatusError, denied, invalid, not_found, number_of
from control_plane.p4runtime.stubs import p4r, stratum

_MAX_ROLES = 256
_MAX_BACKLOG = 1024


@dataclass(frozen=True)
class Access:
    role: str = ""
    ids: frozenset[int] = frozenset()
    """The P4 objects that the role is confined to, if any."""
    sets_pipeline: bool = True

    def covers(self, identifier: int) -> bool:
        return not self.ids or identifier in self.ids

    def check(self, identifier: int) -> None:
        if not self.covers(identifier):
            raise denied(f"the role {self.role!r} does not cover the P4 object {identifier}")


class Controller:
    """The server's end of a stream. An error or None in the outbox ends it."""

    def __init__(self) -> None:
        self.role: str | None = None
        self.election_id: int | None = None
        self.has_left = False
        self.outbox: queue.SimpleQueue[p4r.StreamMessageResponse | StatusError | None]
        self.outbox = queue.SimpleQueue()

    def is_behind(self) -> bool:
        return self.outbox.qsize() >= _MAX_BACKLOG

    def offer(self, message: p4r.StreamMessageResponse) -> None:
        """For what may be lost: a controller that does not read must not fill our memory."""
        if not self.is_behind():
            self.outbox.put(message)


@dataclass
class _Role:
    access: Access
    config: any_pb2.Any | None = None
    highest_id: int | None = None
    controllers: list[Controller] = field(default_factory=list)

    @property
    def primary(self) -> Controller | None:
        if self.highest_id is None:
            return None
        return next(
            (each for each in self.controllers if each.election_id == self.highest_id), None
        )


def check_device(device_id: int) -> None:
    if device_id != DEVICE_ID:
        raise not_found(f"no device has the id {device_id}; Weir's is {DEVICE_ID}")


_Bid = p4r.MasterArbitrationUpdate | p4r.WriteRequest | p4r.SetForwardingPipelineConfigRequest


def election_id_of(message: _Bid) -> int | None:
    if not message.HasField("election_id"):
        return None
    return message.election_id.high << 64 | message.election_id.low


def uint128(value: int) -> p4r.Uint128:
    return p4r.Uint128(high=value >> 64, low=value % 2**64)


def _access_of(role: p4r.Role) -> Access:
    if role.id:
        raise invalid("roles go by name; role.id is deprecated")
    if not role.HasField("config"):
        return Access(role.name)
    if not role.name:
        raise invalid("the default role takes no config")
    config = stratum.P4RoleConfig()
    try:
        is_understood = role.config.Unpack(config)
    except DecodeError:
        is_understood = False
    if not is_understood:
        raise invalid("a role's config is either unset or a stratum.P4RoleConfig")
    ids = frozenset([*config.exclusive_p4_ids, *config.shared_p4_ids])
    return Access(role.name, ids, config.can_push_pipeline)


class Arbiter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._roles = {"": _Role(Access())}

    def arbitrate(self, controller: Controller, update: p4r.MasterArbitrationUpdate) -> None:
        """An error ends the stream."""
        name, election_id = update.role.name, election_id_of(update)
        if controller.role is None:
            check_device(update.device_id)
        elif (update.device_id, name) != (DEVICE_ID, controller.role):
            reason = "a stream cannot change its device or role"
            raise StatusError(StatusCode.FAILED_PRECONDITION, reason)
        access = _access_of(update.role)
        with self._lock:
            if controller.has_left:
                return
            role = self._role_to_join(name)
            rivals = (each for each in role.controllers if each is not controller)
            if election_id is not None and any(each.election_id == election_id for each in rivals):
                # finsy looks for these words, and then tries another id.
                raise invalid(f"election id {election_id} is already used")
            was_primary = role.primary is controller
            if controller.role is None:
                role.controllers.append(controller)
            controller.role, controller.election_id = name, election_id
            wins = election_id is not None and election_id >= (role.highest_id or 0)
            if wins:
                role.highest_id, role.access = election_id, access
                role.config = update.role.config if update.role.HasField("config") else None
            _notify(role, role.controllers if wins or was_primary else [controller])

    def leave(self, controller: Controller) -> None:
        with self._lock:
            if not controller.has_left and controller.role is not None:
                role = self._roles[controller.role]
                was_primary = role.primary is controller
                role.controllers.remove(controller)
                if was_primary:
                    _notify(role, role.controllers)
            controller.has_left = True

    def reader_access(self, name: str) -> Access:
        with self._lock:
            return self._known_role(name).access

    def writer_access(
        self, request: p4r.WriteRequest | p4r.SetForwardingPipelineConfigRequest
    ) -> Access:
        check_device(request.device_id)
        with self._lock:
            role = self._known_role(request.role)
            if role.primary is None or election_id_of(request) != role.highest_id:
                raise denied("only the primary controller may write; arbitrate on a stream first")
            return role.access

    def primaries(self, object_id: int) -> list[Controller]:
        """Those of all the roles that cover a P4 object."""
        with self._lock:
            roles = (role for role in self._roles.values() if role.access.covers(object_id))
            return [role.primary for role in roles if role.primary]

    def _known_role(self, name: str) -> _Role:
        if name not in self._roles:
            raise not_found(f"no controller has taken the role {name!r}")
        return self._roles[name]

    def _role_to_join(self, name: str) -> _Role:
        if name not in self._roles and len(self._roles) >= _MAX_ROLES:
            raise StatusError(
                StatusCode.RESOURCE_EXHAUSTED, f"there are {_MAX_ROLES} roles already"
            )
        return self._roles.setdefault(name, _Role(Access(name)))


def _notify(role: _Role, controllers: list[Controller]) -> None:
    primary = role.primary
    for controller in controllers:
        update = p4r.MasterArbitrationUpdate(device_id=DEVICE_ID)
        if role.access.role:
            update.role.CopyFrom(p4r.Role(name=role.access.role, config=role.config))
        if role.highest_id is not None:
            update.election_id.CopyFrom(uint128(role.highest_id))
        if controller is primary:
            code, message = StatusCode.OK, "you are the primary"
        elif primary:
            code, message = StatusCode.ALREADY_EXISTS, "another controller is the primary"
        else:
            code, message = StatusCode.NOT_FOUND, "there is no primary"
        update.status.code, update.status.message = number_of(code), message
        controller.outbox.put(p4r.StreamMessageResponse(arbitration=update))
