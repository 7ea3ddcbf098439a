"""The input of every target but `capture`: what happens to one NIC and host, act by act.

A story is a byte of modes, the server's port, and acts with a mark between them. An act is a
letter, a number and data. There are no lengths, so inserting and deleting bytes keeps it whole.
A capital letter is the client's, and a small one the server's. story.c performs them.
"""

import enum
import struct

MARK = b"\xf5\xa7"


class Mode(enum.IntFlag):
    TAP = 0
    INLINE = 1
    MIDSTREAM = 2
    """No handshake is sent."""
    UDP = 4
    CHECKSUMS = 8
    """Those of whole frames are verified."""
    NO_PREFILTER = 16
    FAILS_OPEN = 32
    LIVE = 64
    """The host expects reloads, has a clock, and fetches in small pieces."""
    SMALL_STORE = 128


class Fate(enum.IntEnum):
    DELIVERED = 0
    LOST = 1
    REPEATED = 2
    DELAYED = 3
    CUT = 4
    REFLECTED = 5


def story(acts, port=80, modes=Mode.TAP):
    return struct.pack("!BH", modes, port) + MARK.join(acts)


def _act(letters, number, data=b"", side=0):
    return bytes([ord(letters[side]), number % 256]) + data.replace(MARK, MARK[::-1])


def say(side, data, size=0):
    """In pieces of that size, or in ordinary segments."""
    return _act("Ss", size, data, side)


def repeat(side, data, root):
    """Says `data` root * root times."""
    return _act("Rr", root, data, side)


def packet(side, flags, data=b""):
    return _act("Pp", flags, data, side)


def jump(side, distance, shift=0):
    """Moves the side's sequence number by distance << shift."""
    return _act("Jj", distance, bytes([shift]), side)


def connect(number):
    """Turns to another client port. With 255, the two ends swap their ports."""
    return _act("C", number)


def frame(data, port=0):
    return _act("F", port, data)


def wait(root):
    """For root * root / 8 seconds. A negative one sets the clock back."""
    return _act("W", root)


def reload():
    """Switches to the other generation."""
    return _act("G", 0)


def host_state(state):
    return _act("H", state)


def tamper(patience, fate, flips=(), cut=0):
    """Lets so many messages pass between NIC and host. In the next, each (offset, bits) flips."""
    return _act("T", patience, bytes([fate, cut, *(byte for flip in flips for byte in flip)]))


def damage(image, patches):
    """Reloads with an image changed by each (section, change, word, value), as in damage.c."""
    return _act("D", image, b"".join(struct.pack("=BBHI", *patch) for patch in patches))
