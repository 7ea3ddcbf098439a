"""Weir on live ports: the supervisor, the control plane's process, and the commands that ask it."""
