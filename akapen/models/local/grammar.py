"""Hold an answer to a JSON Schema, with llguidance."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from akapen.models.local.llama import Llama

# One spelling of JSON, that of json.dumps: no token is spent on layout, and keys need no sampling.
# Lenient: a keyword that llguidance lacks is left to the checks.
LAYOUT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


class _Vocabulary:
    """What llguidance asks of a tokenizer."""

    bos_token_id = None

    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        self.tokens = llama.pieces
        self.eos_token_id = llama.eos_token
        self.special_token_ids = sorted(llama.control_tokens)

    def __call__(self, text: bytes | str) -> list[int]:
        return self._llama.tokenize(text.encode() if isinstance(text, str) else text)


class Grammars:
    def __init__(self, llama: Llama) -> None:
        self._tokenizer = LLTokenizer(TokenizerWrapper(_Vocabulary(llama)))

    def matcher(self, response_format: Mapping[str, Any] | None) -> LLMatcher | None:
        """A fresh matcher for a request's `response_format`, or None for free text."""
        if not response_format or response_format["type"] == "text":
            return None
        schema = response_format.get("json_schema", {}).get("schema", {"type": "object"})
        grammar = LLMatcher.grammar_from_json_schema(schema, defaults=LAYOUT)
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise RuntimeError(f"the embedded model cannot follow this JSON Schema: {matcher.get_error()}")
        return matcher
