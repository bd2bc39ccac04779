"""Proposers, with the prompts that they send."""
