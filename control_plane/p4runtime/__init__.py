"""The P4Runtime v1 server and its client. docs/p4runtime.md describes their behaviour."""

import os

# gRPC would print its own account of failures that we explain in one line.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

DEVICE_ID = 1
WEIR_ROLE = "weir"
"""The role of Weir's own commands, and the owner of the entries that it writes."""
