"""How a command ends badly."""

FAILURE = 1
USAGE = 2
SIGNALLED = 128
"""Plus the signal's number, as in a shell."""


class CommandError(Exception):
    """The message is one line that names the cause."""

    status = FAILURE


class UsageError(CommandError):
    """The flags or the config file are at fault."""

    status = USAGE


def describe_os_error(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
