"""The client of any model that DSPy reaches over HTTP. One attempt a call, and none of DSPy's caching."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from urllib.request import getproxies

import dspy
from dspy import lm15
from dspy._vendor.lm15.transports import StdlibTransport
from dspy.clients.backend_selection import compatibility_model, select_backend
from dspy.clients.engines.litellm_engine import LiteLLMEngine
from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.clients.model_metadata import model_info
from dspy.clients.requests import build_request

from akapen.errors import InputError
from akapen.models.endpoint import CONCURRENCY, Fatal, Refused, Transient
from akapen.models.reply import Reply
from akapen.rollout import Spend
from akapen.settings import Model

# Otherwise DSPy fetches its table of models from GitHub.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")

_NO_KEY = "no-key"
_UNREACHABLE = re.compile(r"connect(?:ion)? (?:refused|failed|to)|resolve|not known|name resolution", re.I)
_OVERFLOW = re.compile(r"context (?:size|length|window)", re.I)


class _Transport(StdlibTransport):
    """Adds the project's headers, and leaves out the key that DSPy insists on when there is none."""

    def __init__(self, model: Model) -> None:
        # With `trust_env`, it searches the whole environment for a proxy on every call.
        waits = {"read_timeout": model.timeout, "write_timeout": model.timeout}
        super().__init__(**waits, max_connections=1024, trust_env=bool(getproxies()))
        self._extra = model.headers

    def stream(self, request: Any) -> Any:
        replaced = {name.lower() for name in self._extra}
        kept = [(n, v) for n, v in request.headers if n.lower() not in replaced and not v.endswith(_NO_KEY)]
        headers = [*kept, *self._extra.items()]
        return super().stream(replace(request, headers=headers, read_timeout=None, write_timeout=None))


class HostedClient:
    concurrency = CONCURRENCY

    def __init__(self, model: Model, key: str | None) -> None:
        self._model = model
        address = urlsplit(model.api_base or "")
        given = [key, *model.headers.values(), address.password, *dict(parse_qsl(address.query)).values()]
        # Without a scheme such as `Bearer`, which a server leaves out when it quotes the key.
        bare = (secret.strip().rpartition(" ")[2] for secret in given if secret)
        self._secrets = [secret for secret in bare if len(secret) > 5]
        self._compatible = bool(model.api_base) and model.name.startswith("openai/")
        self.identity = f"{model.name} {model.api_base} {sorted(model.headers.items())}"
        self.takes_schema = True
        self._engine: Any
        try:
            self._engine = self._chat_completions(key) if self._compatible else self._provider(key)
        except (ValueError, ImportError, dspy.LMError, lm15.LM15Error) as error:
            raise InputError(f"model {model.name}: {self._scrub(error)}") from None

    def _chat_completions(self, key: str | None) -> Any:
        assert self._model.api_base
        return lm15.OpenAIChatLM(
            api_key=key or _NO_KEY,
            base_url=self._model.api_base.rstrip("/").removesuffix("/chat/completions"),
            transport=_Transport(self._model),
        )

    def _provider(self, key: str | None) -> Any:
        model = self._model
        given = {"api_key": key, "api_base": model.api_base}
        self._lm = dspy.LM(model.name, cache=False, **{name: value for name, value in given.items() if value})
        self.takes_schema = self._lm.supports_response_schema
        chosen = select_backend(self._lm)
        if not chosen.native:
            wire = compatibility_model(self._lm, chosen)
            options = {"timeout": model.timeout, "extra_headers": model.headers, **chosen.clients}
            return LiteLLMEngine(model_type=chosen.model_type, wire_model=wire, **options)
        provider = chosen.resolution.provider
        url = chosen.clients.get("api_base") or chosen.clients.get("base_url")
        self.identity += f" {url}"
        config = lm15.RouterConfig(
            api_keys={provider: key} if key else None,
            base_urls={provider: url} if url else None,
            transport=_Transport(model),
        )
        return LM15Engine(config, model_type="auto")

    def prepare(self) -> None:
        pass

    def cancel(self) -> None:
        pass

    def send(self, body: dict[str, Any]) -> Reply:
        try:
            response = self._engine.complete(self._request(body))
        except Exception as error:
            if isinstance(error, lm15.ContextLengthError) or (
                isinstance(error, lm15.InvalidRequestError) and _OVERFLOW.search(str(error))
            ):
                return Reply("", "overflow")
            raise self._classify(error) from None
        if response.finish_reason == "error":
            raise Transient("the provider ended the reply with an error", billed=True)
        usage = response.usage
        return Reply(
            "".join(part.text for part in response.message.parts if part.type in ("text", "refusal")),
            response.finish_reason,
            Spend(usage.input_tokens or 0, usage.output_tokens or 0),
            usage.cache_read_tokens or 0,
            usage.reasoning_tokens or 0,
            metered=usage.input_tokens is not None and usage.output_tokens is not None,
        )

    def _request(self, body: dict[str, Any]) -> Any:
        options = {key: value for key, value in body.items() if key not in ("model", "messages")}
        turns = lm15.request_from_openai_chat({"model": body["model"], "messages": body["messages"]})
        if self._compatible:
            # As extensions they go out untranslated: many servers ignore `max_completion_tokens`.
            return replace(turns, config=lm15.Config(extensions=options))
        provider, _, name = self._model.name.partition("/")
        # Some models refuse any temperature, and DSPy sends it all the same.
        fixed = model_info(provider, name).get("supports_sampling_params") is False
        if fixed and self._model.temperature is None:
            options.pop("temperature", None)
        return build_request(self._lm, turns, options)

    def _classify(self, error: Exception) -> Exception:
        message = self._scrub(error)
        if isinstance(error, lm15.AuthError):
            return Fatal(f"the key was refused ({message}); check api_key_env")
        if isinstance(error, lm15.RateLimitError | lm15.ServerError):
            return Transient(message, retry_after=error.retry_after)
        if isinstance(error, lm15.TransportError | lm15.TimeoutError):
            unreachable = bool(_UNREACHABLE.search(message))
            return Transient(message, unreachable=unreachable, billed=not unreachable)
        if isinstance(error, lm15.BillingError | lm15.UnsupportedModelError):
            return Fatal(message)
        if isinstance(error, lm15.InvalidRequestError):
            if re.search("response_format|json_schema", message):
                message += "; if it takes no JSON schema, set `json_schema: false` on the model"
            return Refused(message)
        if isinstance(error, lm15.ProviderError):
            return Transient(message, billed=True)
        return Fatal(message)

    def _scrub(self, error: Exception) -> str:
        """Servers quote the key that they refuse."""
        status = getattr(error, "status", None)
        message = str(getattr(error, "message", None) or error).strip().split("\n\n")[0]
        from_environment = (value for name, value in os.environ.items() if name.endswith("_API_KEY"))
        for secret in (*self._secrets, *(value for value in from_environment if len(value) > 5)):
            message = message.replace(secret, "[key]")
        return (f"HTTP {status}: " if status else "") + message[:400]
