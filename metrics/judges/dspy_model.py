"""A DSPy model as a judge, for use outside a project."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from metrics.check import JudgeModel, Unscored

if TYPE_CHECKING:
    import dspy


def from_dspy(lm: dspy.BaseLM) -> JudgeModel:
    """Send a judge's requests to `lm` as they are, with the reply's schema if the model takes one."""
    import dspy
    from dspy.adapters import Prompt
    from dspy.clients.requests import build_request
    from dspy.lm15 import Message

    def judge(messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        system = "\n\n".join(m["content"] for m in messages if m["role"] == "system")
        speak = {"user": Message.user, "assistant": Message.assistant}
        turns = tuple(speak[m["role"]](m["content"]) for m in messages if m["role"] != "system")
        options: dict[str, Any] = {}
        if lm.supports_response_schema:
            named = {"name": "judgement", "schema": schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        try:
            response = lm(build_request(lm, Prompt(system=system or None, messages=turns), options))
        except dspy.LMError as error:
            raise Unscored(f"the judge model failed: {error}") from error
        return str(response.text or "")

    return judge
