"""Text for a person. Rules and file names are not trusted, so control codes become escapes."""

import os
import sys
from typing import TextIO


def harmless(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def abandon(stream: TextIO) -> None:
    """Keeps Python from complaining at exit about a stream that cannot be flushed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(line: str) -> None:
    """Prints a line of the command's result."""
    print(harmless(line))


def tell(line: str) -> None:
    """Prints a line on stderr. The work goes on when nobody is listening."""
    try:
        print(harmless(line), file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)


def note(message: str) -> None:
    tell(f"weir: {message}")


def warn(message: str) -> None:
    note(f"warning: {message}")
