"""The processes and links of the bmv2 target. Its driver is in `drivers`."""
