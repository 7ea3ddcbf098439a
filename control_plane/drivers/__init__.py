"""One driver for each target, behind the interface in `interface.py`."""
