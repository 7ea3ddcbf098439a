"""The values of counters, meters, registers, digests and replicas, to and from their messages."""

from collections.abc import Iterable, Iterator

from grpc import StatusCode

from control_plane.drivers.interface import CloneSession, Count, Rates, Replica
from control_plane.p4runtime.entries import canonical
from control_plane.p4runtime.status import StatusError, invalid, unimplemented
from control_plane.p4runtime.stubs import p4d, p4i, p4r, p4t

# The widths of v1model's standard_metadata.
_PORTS = 1 << 9
_INSTANCES = 1 << 16
LAST_GROUP = (1 << 16) - 1

_Indexed = p4r.CounterEntry | p4r.MeterEntry | p4r.RegisterEntry


def decode_indices(message: _Indexed, array: p4i.Counter | p4i.Meter | p4i.Register) -> range:
    if not message.HasField("index"):
        return range(array.size)
    index = message.index.index
    if index < 0:
        raise invalid(f"the index {index} is negative")
    if index >= array.size:
        reason = f"{array.preamble.name} has {array.size} cells, and so no index {index}"
        raise StatusError(StatusCode.OUT_OF_RANGE, reason)
    return range(index, index + 1)


def meter_indices(indices: int | range | None, meter: p4i.Meter) -> Iterable[int | None]:
    """The index of each update that sets these meters. None stands for them all."""
    if indices is None or indices == range(meter.size):
        return [None]
    if isinstance(indices, int):
        indices = range(indices, indices + 1)
    if indices and not 0 <= indices[0] <= indices[-1] < meter.size:
        raise invalid(f"{meter.preamble.name} has {meter.size} cells, and so not {indices}")
    return indices


def decode_count(data: p4r.CounterData) -> Count:
    if data.packet_count < 0 or data.byte_count < 0:
        raise invalid("a count cannot be negative")
    return Count(data.packet_count, data.byte_count)


def encode_count(count: Count, offset: Count | None) -> p4r.CounterData:
    if offset:
        count = Count(count.packets + offset.packets, count.bytes + offset.bytes)
    return p4r.CounterData(packet_count=count.packets % 2**63, byte_count=count.bytes % 2**63)


def decode_rates(config: p4r.MeterConfig) -> Rates:
    if config.eburst:
        raise invalid("a meter with two rates has no eburst")
    if min(config.cir, config.cburst, config.pir, config.pburst) < 0:
        raise invalid("a meter's rates and bursts cannot be negative")
    if config.pir < config.cir:
        raise invalid("a meter's pir cannot be below its cir")
    return Rates(config.cir, config.cburst, config.pir, config.pburst)


def encode_rates(rates: Rates | None) -> p4r.MeterConfig | None:
    if rates is None:
        return None
    return p4r.MeterConfig(
        cir=rates.committed_rate,
        cburst=rates.committed_burst,
        pir=rates.peak_rate,
        pburst=rates.peak_burst,
    )


def refuse_colour_counts(is_asked: bool) -> None:
    if is_asked:
        raise unimplemented("meters do not count packets by colour")


def _decode_replica(message: p4r.Replica) -> Replica:
    if message.backup_replicas:
        raise unimplemented("backup replicas are not supported")
    in_bytes = message.WhichOneof("port_kind") == "port"
    if in_bytes and not message.port:
        raise StatusError(StatusCode.OUT_OF_RANGE, "a replica's port is an empty byte string")
    port = int.from_bytes(message.port) if in_bytes else message.egress_port
    if port >= _PORTS or message.instance >= _INSTANCES:
        raise invalid(f"a replica needs a port below {_PORTS} and an instance below {_INSTANCES}")
    return Replica(port, message.instance)


def decode_replicas(messages: Iterable[p4r.Replica]) -> tuple[Replica, ...]:
    replicas = tuple(map(_decode_replica, messages))
    if len(set(replicas)) < len(replicas):
        raise invalid("two replicas have the same port and instance")
    return replicas


def encode_replicas(replicas: Iterable[Replica], *, in_bytes: bool) -> list[p4r.Replica]:
    """Clients older than P4Runtime 1.4 know a port only as a number."""
    if in_bytes:
        return [p4r.Replica(port=canonical(r.port), instance=r.instance) for r in replicas]
    return [p4r.Replica(egress_port=r.port, instance=r.instance) for r in replicas]


def decode_clone_session(message: p4r.CloneSessionEntry) -> CloneSession:
    if message.class_of_service:
        raise unimplemented("there are no classes of service")
    if message.packet_length_bytes < 0:
        raise invalid("packet_length_bytes cannot be negative")
    return CloneSession(decode_replicas(message.replicas), message.packet_length_bytes)


def _width(spec: p4t.P4DataTypeSpec) -> int:
    return spec.bitstring.bit.bitwidth or spec.bitstring.int.bitwidth


def decode_register(data: p4d.P4Data, spec: p4t.P4DataTypeSpec) -> int:
    """A negative number comes back in two's complement."""
    width, signed = _width(spec), spec.bitstring.HasField("int")
    if not width:
        raise unimplemented("only registers of bit<W> and int<W> can be written")
    if not data.HasField("bitstring"):
        raise invalid("the register needs a bitstring")
    value = int.from_bytes(data.bitstring, signed=signed)
    lowest = -(1 << width - 1) if signed else 0
    if not data.bitstring or not lowest <= value < lowest + (1 << width):
        raise StatusError(StatusCode.OUT_OF_RANGE, f"the value is no number of {width} bits")
    return value % (1 << width)


def encode_data(
    values: Iterator[int], spec: p4t.P4DataTypeSpec, types: p4t.P4TypeInfo
) -> p4d.P4Data:
    """Takes a value for each number in the type."""
    if spec.HasField("struct"):
        members = types.structs[spec.struct.name].members
        encoded = [encode_data(values, member.type_spec, types) for member in members]
        return p4d.P4Data(struct=p4d.P4StructLike(members=encoded))
    if spec.HasField("tuple"):
        encoded = [encode_data(values, member, types) for member in spec.tuple.members]
        return p4d.P4Data(tuple=p4d.P4StructLike(members=encoded))
    value = next(values)
    if spec.HasField("bool"):
        return p4d.P4Data(bool=bool(value))
    if spec.HasField("serializable_enum"):
        return p4d.P4Data(enum_value=canonical(value))
    if spec.bitstring.HasField("int"):
        value -= value >> _width(spec) - 1 << _width(spec)
        size = max(value, ~value).bit_length() // 8 + 1
        return p4d.P4Data(bitstring=value.to_bytes(size, signed=True))
    return p4d.P4Data(bitstring=canonical(value))
