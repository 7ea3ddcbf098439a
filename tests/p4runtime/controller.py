"""A controller that sends exactly what a test writes, in protobuf's text format."""

import queue
import re

import grpc
import pytest
from google.protobuf import text_format

from control_plane.p4runtime.addresses import open_channel
from control_plane.p4runtime.stubs import p4r, p4r_grpc, rpc_status

DEADLINE = 60
CODE_NAMES = {code.value[0]: code.name for code in grpc.StatusCode}


def refusal(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        call(*arguments, **options)
    return raised.value.code().name


def batch_codes(error):
    assert error.code() == grpc.StatusCode.UNKNOWN, error
    details = dict(error.trailing_metadata())["grpc-status-details-bin"]
    packed = rpc_status.Status.FromString(details).details
    return [CODE_NAMES[p4r.Error.FromString(each.value).canonical_code] for each in packed]


class Controller:
    """In a text, `$name` is the id of a P4 object."""

    def __init__(self, address, p4info, role=""):
        self.channel = open_channel(address)
        self.stub = p4r_grpc.P4RuntimeStub(self.channel)
        self.p4info = p4info
        self.ids = {
            item.preamble.alias: item.preamble.id
            for field, items in p4info.ListFields()
            if field.name not in ("pkg_info", "type_info")
            for item in items
        }
        self.role = role
        self.election_id = None
        self.requests = queue.SimpleQueue()
        self.stream = self.stub.StreamChannel(iter(self.requests.get, None), timeout=DEADLINE)

    def close(self):
        self.requests.put(None)
        self.channel.close()

    def parse(self, text, kind):
        return text_format.Parse(re.sub(r"\$(\w+)", lambda m: str(self.ids[m[1]]), text), kind())

    def entity(self, text):
        return self.parse(text, p4r.Entity)

    def send(self, text):
        self.requests.put(self.parse(text, p4r.StreamMessageRequest))

    def receive(self):
        return next(self.stream)

    def notice(self):
        """The next arbitration message's status and election id."""
        update = self.receive().arbitration
        known = update.HasField("election_id")
        election_id = update.election_id.high << 64 | update.election_id.low if known else None
        return CODE_NAMES[update.status.code], election_id

    def bid(self, election_id, device_id=1, config=None):
        update = p4r.MasterArbitrationUpdate(device_id=device_id)
        if self.role:
            update.role.name = self.role
        if config is not None:
            update.role.config.Pack(config)
        if election_id is not None:
            self.election_id = p4r.Uint128(high=election_id >> 64, low=election_id % 2**64)
            update.election_id.CopyFrom(self.election_id)
        self.requests.put(p4r.StreamMessageRequest(arbitration=update))
        return self.notice()

    def write(self, *updates, **options):
        """Takes pairs of type and entity, and returns the code of each."""
        fields = {"device_id": 1, "role": self.role, "election_id": self.election_id} | options
        request = p4r.WriteRequest(
            updates=[p4r.Update(type=kind, entity=self.entity(text)) for kind, text in updates],
            **fields,
        )
        try:
            self.stub.Write(request, timeout=DEADLINE)
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNKNOWN:
                raise
            return batch_codes(error)
        return ["OK"] * len(updates)

    def insert(self, text):
        return self.write(("INSERT", text))[0]

    def modify(self, text):
        return self.write(("MODIFY", text))[0]

    def delete(self, text):
        return self.write(("DELETE", text))[0]

    def responses(self, *texts, device_id=1):
        entities = map(self.entity, texts)
        request = p4r.ReadRequest(device_id=device_id, role=self.role, entities=entities)
        return self.stub.Read(request, timeout=DEADLINE)

    def read(self, *texts, **options):
        return [
            each for response in self.responses(*texts, **options) for each in response.entities
        ]

    def read_errors(self, *texts):
        with pytest.raises(grpc.RpcError) as raised:
            self.read(*texts)
        return batch_codes(raised.value)

    def reads(self, query, *expected):
        assert self.read(query) == [self.entity(text) for text in expected]

    def get_pipeline(self, response_type="ALL", device_id=1):
        request = p4r.GetForwardingPipelineConfigRequest(
            device_id=device_id, response_type=response_type
        )
        return self.stub.GetForwardingPipelineConfig(request, timeout=DEADLINE).config

    def set_pipeline(self, action, **config):
        request = p4r.SetForwardingPipelineConfigRequest(
            device_id=1,
            role=self.role,
            election_id=self.election_id,
            action=action,
            config=p4r.ForwardingPipelineConfig(**config) if config else None,
        )
        self.stub.SetForwardingPipelineConfig(request, timeout=DEADLINE)
