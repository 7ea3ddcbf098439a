"""Drives programs/stateful.p4."""

import enum

from tests.p4.harness import STATEFUL, HeaderFormat, Pipeline, compiled

PROGRAM, INTERFACE = compiled(STATEFUL)
COMMAND, TRACE, SIGNED = (
    HeaderFormat(PROGRAM, f"{name}_t") for name in ("command", "trace", "signed")
)

Do = enum.IntEnum(
    "Do",
    """NOTHING METER COUNT ADD_TO_REGISTER HASH CLONE CLONE_IN_EGRESS MULTICAST DIGEST MATCH ROUTE
    PUSH POP SIGNED RANDOM TRUNCATE TIME CLONE_AND_DROP INDEX SLICE CLONE_FOREVER""",
    start=0,
)
Layout = enum.IntEnum("Layout", "PLAIN TRACE LABELS SUMMED SIGNED", start=0)

# The answer in a frame that nothing has changed.
UNANSWERED = 0xFFFF


def command(what, a=0, b=0, layout=Layout.PLAIN, rest=b""):
    return COMMAND.pack(what=what, layout=layout, a=a, b=b, answer=UNANSWERED) + rest


class Stateful(Pipeline):
    def __init__(self, executable):
        super().__init__(executable, INTERFACE)

    def answer(self, *arguments, port=0, **options):
        return COMMAND.unpack(self.run(command(*arguments, **options), port).frame)["answer"]

    def rest(self, *arguments, **options):
        return self.run(command(*arguments, **options)).frame[COMMAND.size :]
