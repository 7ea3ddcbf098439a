"""Compiles rules to the NIC's filter, which may pass too much but never too little."""

from dfa_compiler.nic.address_groups import GroupPrefix
from dfa_compiler.nic.tables import NicTables, build_nic_tables

__all__ = ["GroupPrefix", "NicTables", "build_nic_tables"]
