"""The Agilio target: what the firmware is built from, and what is written to a card."""
