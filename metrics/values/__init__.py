"""Finds dates, amounts and promises in Japanese and English text. Nothing here reads the clock."""
