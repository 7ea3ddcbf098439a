"""Turns rules into a bundle: NIC tables, P4 entries and the host's database."""
