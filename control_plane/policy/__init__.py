"""The policy file of docs/policy.md: `loading`, then `compiler`, then `difference`."""
