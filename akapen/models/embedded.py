"""The client of the embedded model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from akapen.errors import RunError
from akapen.models.endpoint import Fatal
from akapen.models.local import ContextOverflow, open_local
from akapen.models.reply import Reply
from akapen.rollout import Spend
from akapen.settings import Model


class EmbeddedClient:
    takes_schema = True

    def __init__(self, model: Model, folder: Path) -> None:
        self._model = open_local(model.name, folder)
        self.identity = self._model.identity
        self.concurrency = self._model.concurrency

    def prepare(self) -> None:
        try:
            self._model.load()
        except RuntimeError as error:
            raise RunError(str(error)) from error

    def cancel(self) -> None:
        self._model.cancel()

    def send(self, body: dict[str, Any]) -> Reply:
        try:
            response = self._model.chat(body)
        except ContextOverflow:
            return Reply("", "overflow")
        except RuntimeError as error:
            raise Fatal(str(error)) from error
        [choice], usage = response["choices"], response["usage"]
        spend = Spend(usage["prompt_tokens"], usage["completion_tokens"])
        return Reply(choice["message"]["content"] or "", choice["finish_reason"], spend)
