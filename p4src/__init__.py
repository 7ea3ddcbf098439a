"""The P4 program, and p4c's output for it."""
