"""Turn chat messages into a model's tokens, by the template in its GGUF file."""

from __future__ import annotations

import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NoReturn

from jinja2.sandbox import ImmutableSandboxedEnvironment

from akapen.models.local.llama import Llama


def _refuse(message: str) -> NoReturn:
    raise RuntimeError(f"the model's chat template refused the messages: {message}")


class ChatFormat:
    def __init__(self, llama: Llama) -> None:
        self._llama = llama
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._template = environment.from_string(
            llama.chat_template,
            globals={
                "add_generation_prompt": True,
                "enable_thinking": False,
                "bos_token": "",  # The tokenizer adds it.
                "eos_token": llama.pieces[llama.eos_token].decode(),
                "raise_exception": _refuse,
                "strftime_now": date.today().strftime,
            },
        )
        controls = [llama.pieces[token].decode() for token in llama.control_tokens]
        self._controls = re.compile("|".join(re.escape(text) for text in controls if text) or "(?!)")
        self._cut = secrets.token_hex(16)

    def tokens(self, messages: Sequence[Mapping[str, Any]]) -> list[int]:
        turns = [{"role": message["role"], "content": self._text(message["content"])} for message in messages]
        parts = self._template.render(messages=turns).split(self._cut)
        return [
            token
            for index, part in enumerate(parts)
            for token in self._llama.tokenize(part.encode(errors="replace"), first=index == 0, control=True)
        ]

    def _text(self, content: str | Sequence[Mapping[str, str]]) -> str:
        text = content if isinstance(content, str) else "".join(part["text"] for part in content)
        # Tokenized in two halves, a control token that a customer typed stays text and cannot end the turn.
        return self._controls.sub(lambda found: found[0][0] + self._cut + found[0][1:], text)
