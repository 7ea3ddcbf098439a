"""The host matcher's database."""

from dfa_compiler.host.database import build_host_database

__all__ = ["build_host_database"]
