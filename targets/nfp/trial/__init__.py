"""`make test-card`: probes what the code assumes of the SDK and the card."""
