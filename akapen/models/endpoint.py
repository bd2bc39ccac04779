"""A model as one role uses it: its defaults, its request body and its price."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from akapen.errors import InputError
from akapen.models.prices import Tariff, tariff
from akapen.models.reply import Messages, Reply
from akapen.rollout import Spend
from akapen.settings import Model, Role

CONCURRENCY = 8
# These take no temperature, and call their limit `max_completion_tokens`.
_OPENAI_REASONING = re.compile(r"(?:^|/)(?:o[1345](?:-|$)|gpt-5(?!.*-chat))")
# These reason unasked too, and it counts against the reply's limit.
_OTHER_REASONING = re.compile(
    r"gemini-(?:2\.5|[3-9])|gpt-oss|deepseek-(?:r1|reasoner)|grok-(?:3-mini|4)|qwq|magistral|thinking", re.I
)
_REASONING_TOKENS = 16000
_NOT_IN_STRICT_MODE = {"uniqueItems", "oneOf", "allOf", "not", "if"}


class Transient(Exception):
    """A failure that may pass: a rate limit, an overload, a lost connection."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        unreachable: bool = False,
        billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.unreachable = unreachable
        self.billed = billed
        """The provider may have done the work, and charged for it."""


class Fatal(Exception):
    """A failure that every further call would meet: a bad key, no quota, no such model."""


class Refused(Exception):
    """The endpoint will not take this request."""


class Client(Protocol):
    identity: str
    concurrency: int
    takes_schema: bool

    def prepare(self) -> None:
        """Does slow work that no call should be timed for, such as fetching weights."""

    def cancel(self) -> None:
        """Drops calls in flight that keep this machine busy, once nobody waits for them."""

    def send(self, body: dict[str, Any]) -> Reply:
        """One attempt at a Chat Completions body. Raises Transient, Fatal or Refused."""


class Endpoint:
    def __init__(self, role: Role, model: Model, folder: Path) -> None:
        self.role = role
        self.model = model
        self._folder = folder
        self._is_openai_reasoner = bool(_OPENAI_REASONING.search(model.name))
        # Somebody's own server may refuse a limit that is larger than its context.
        is_known = not (model.is_local or model.api_base)
        self._reasons = self._is_openai_reasoner or (is_known and bool(_OTHER_REASONING.search(model.name)))
        answer, rewrite = (256, 768) if model.is_local else (1024, 4096)
        room = rewrite if role == "reflection" else answer
        self.max_tokens = model.max_tokens or (_REASONING_TOKENS if self._reasons else room)
        usual = None if self._is_openai_reasoner else 0.7 if role == "reflection" else 0.0
        self.temperature = usual if model.temperature is None else model.temperature

    def __str__(self) -> str:
        place = f" at {without_credentials(self.model.api_base)}" if self.model.api_base else ""
        return f"the {self.role} model {self.model.name}{place}"

    @cached_property
    def client(self) -> Client:
        if self.model.is_local:
            from akapen.models.embedded import EmbeddedClient

            return EmbeddedClient(self.model, self._folder)
        from akapen.models.hosted import HostedClient

        variable = self.model.api_key_env
        if variable and not os.environ.get(variable, "").strip():
            raise InputError(f"{self} takes its key from an environment variable that is not set: {variable}")
        return HostedClient(self.model, os.environ[variable].strip() if variable else None)

    @cached_property
    def tariff(self) -> Tariff | None:
        return tariff(self.model)

    def body(
        self, messages: Messages, schema: Mapping[str, Any] | None = None, max_tokens: int | None = None
    ) -> dict[str, Any]:
        """The Chat Completions request. `max_tokens` can lower the limit of a model that does not reason."""
        body: dict[str, Any] = {"model": self.model.name.split("/", 1)[-1], "messages": messages}
        limit = self.max_tokens if self._reasons else min(self.max_tokens, max_tokens or self.max_tokens)
        body["max_completion_tokens" if self._is_openai_reasoner else "max_tokens"] = limit
        if self.temperature is not None:
            body["temperature"] = self.temperature
        wanted = self.model.json_schema
        if schema and (self.client.takes_schema if wanted is None else wanted):
            described = {"name": "answer", "schema": schema, "strict": _is_strict(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        return body | self.model.params

    def priced(self, spend: Spend, cached_tokens: int = 0) -> Spend:
        if self.tariff is None:
            return spend
        return replace(spend, cost=self.tariff(spend.input_tokens, spend.output_tokens, cached_tokens))


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)


def _is_strict(schema: Any) -> bool:
    """Strict mode is refused unless each object is closed and requires all of its properties."""
    if not isinstance(schema, Mapping):
        return True
    properties = schema.get("properties", {})
    if properties or schema.get("type") == "object":
        closed = schema.get("additionalProperties") is False
        if not closed or set(schema.get("required", ())) != set(properties):
            return False
    if not schema.keys() & {"type", "anyOf"} or schema.keys() & _NOT_IN_STRICT_MODE:
        return False
    return all(map(_is_strict, [*properties.values(), schema.get("items"), *schema.get("anyOf", ())]))
