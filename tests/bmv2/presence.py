import os

import pytest

from control_plane.bmv2 import programs
from control_plane.errors import CommandError
from tests.live.network import why_unavailable


def _skip(reason):
    """`make test-bmv2` must not pass by skipping."""
    (pytest.fail if os.environ.get("WEIR_NO_SKIPS") else pytest.skip)(reason)


def require_bmv2():
    try:
        programs.find_switch()
        programs.find_module()
    except CommandError as error:
        reason = str(error)
    else:
        return
    _skip(reason)


def require_namespaces():
    if reason := why_unavailable():
        _skip(reason)
