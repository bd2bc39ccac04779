"""A `dspy.LM` whose calls pass the gateway, for users' code that expects one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import dspy
from dspy import lm15
from dspy.clients.lm15_boundary import history_messages

from akapen.models.reply import Messages, Reply


class _Engine:
    supports_response_schema = True
    supported_params = frozenset({"response_format"})

    def __init__(self, ask: Callable[[Messages, Mapping[str, Any] | None], Reply]) -> None:
        self._ask = ask

    def __deepcopy__(self, memo: Any) -> _Engine:
        return self

    def complete(self, request: Any) -> Any:
        schema = (request.config.response_format or {}).get("schema")
        text = self._ask(history_messages(request), schema).finished_text()
        return lm15.Response(
            id=None,
            model=request.model,
            message=lm15.Message.assistant(text),
            finish_reason="stop",
            usage=lm15.Usage(),
        )


def metered_lm(ask: Callable[[Messages, Mapping[str, Any] | None], Reply]) -> dspy.LM:
    return dspy.LM("akapen/gateway", engine=_Engine(ask), cache=False, num_retries=0)
