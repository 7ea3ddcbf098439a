"""P4Runtime's generated code, which comes with finsy."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["p4d", "p4i", "p4r", "p4r_grpc", "p4t", "rpc_status", "stratum"]


def _import_stubs_alone() -> ModuleType:
    """Importing `finsy.proto` by name would load all of finsy, and slow every command's start."""
    finsy = importlib.util.find_spec("finsy")
    if finsy is None or finsy.origin is None:
        raise ModuleNotFoundError("No module named 'finsy'")
    path = Path(finsy.origin).parent / "proto" / "__init__.py"
    spec = importlib.util.spec_from_file_location("_finsy_proto", path)
    assert spec is not None and spec.loader is not None
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from finsy.proto import p4d, p4i, p4r, p4r_grpc, p4t, rpc_status, stratum
else:
    _stubs = _import_stubs_alone()
    globals().update({name: getattr(_stubs, name) for name in __all__})
