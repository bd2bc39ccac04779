"""What the embedded model raises besides RuntimeError."""


class ContextOverflow(Exception):
    """The request leaves no room for an answer in the model's context."""
