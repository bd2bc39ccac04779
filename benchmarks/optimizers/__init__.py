"""Compare `auto` with stock DSPy and with random demos, on the same cases, notes and models."""
