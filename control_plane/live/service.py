"""The gRPC service that carries what P4Runtime has no words for. Its messages are JSON objects.

A reply has `notes` for the user's stderr, and an `error` if the command failed.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

import grpc

from control_plane.errors import CommandError, describe_os_error
from control_plane.terminal import tell

Message = dict[str, Any]
Method = Callable[[Message, list[str]], Message]
"""Takes the request, and a list to add notes to."""

_NAME = "weir.Operator"
_LOCAL_ONLY = "{}: this names files of the instance's machine, so run the command there"


def _encode(message: Message) -> bytes:
    return json.dumps(message).encode()


def service_handler(methods: Mapping[str, Method]) -> grpc.GenericRpcHandler:
    def handler(method: Method) -> "grpc.RpcMethodHandler[Message, Message]":
        def answer(request: Message, context: grpc.ServicerContext) -> Message:
            notes: list[str] = []
            try:
                # A refusal quotes its file, which a remote client has no right to read.
                if request.get("paths") and not context.peer().startswith("unix:"):
                    raise CommandError(_LOCAL_ONLY.format(request["paths"][0]))
                reply = method(request, notes)
            except CommandError as error:
                reply = {"error": str(error)}
            except OSError as error:
                reply = {"error": describe_os_error(error)}
            return {**reply, "notes": notes}

        return grpc.unary_unary_rpc_method_handler(answer, json.loads, _encode)

    handlers = {name: handler(method) for name, method in methods.items()}
    return grpc.method_handlers_generic_handler(_NAME, handlers)


def call(channel: grpc.Channel, method: str, timeout: float | None, **request: Any) -> Message:
    """Raises grpc.RpcError when no reply comes."""
    stub = channel.unary_unary(f"/{_NAME}/{method}", _encode, json.loads)
    reply: Message = stub(request, timeout=timeout)
    for line in reply.pop("notes"):
        tell(line)
    if "error" in reply:
        raise CommandError(reply["error"])
    return reply
