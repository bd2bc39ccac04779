"""Chat Completions on a loaded model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from akapen.errors import InputError
from akapen.models.local.chat_format import ChatFormat
from akapen.models.local.errors import ContextOverflow
from akapen.models.local.generation import Generation
from akapen.models.local.grammar import Grammars
from akapen.models.local.llama import Llama
from akapen.models.local.scheduler import SEQUENCES, Scheduler, common_length


class Runtime:
    def __init__(self, path: Path) -> None:
        self._llama = Llama(path, SEQUENCES)
        if not self._llama.chat_template:
            raise InputError(f"{path} has no chat template. Use the GGUF file of an instruction-tuned model.")
        self._format = ChatFormat(self._llama)
        self._grammars = Grammars(self._llama)
        self.scheduler = Scheduler(self._llama)

    def chat(self, body: dict[str, Any]) -> dict[str, Any]:
        generation = self._start(body)
        self.scheduler.complete(generation)
        shown = (token for token in generation.answer if token not in self._llama.control_tokens)
        text = b"".join(self._llama.pieces[token] for token in shown).decode(errors="replace")
        message = {"role": "assistant", "content": text}
        return {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": generation.finish_reason}],
            "usage": {
                "prompt_tokens": len(generation.prompt),
                "completion_tokens": len(generation.answer),
                "total_tokens": len(generation.tokens),
                "prompt_tokens_details": {"cached_tokens": generation.cached_tokens},
            },
        }

    def _start(self, body: dict[str, Any]) -> Generation:
        messages = body["messages"]
        prompt = self._format.tokens(messages)
        room = self._llama.context_size - len(prompt)
        if room < 1:
            raise ContextOverflow(
                f"the request has {len(prompt)} tokens; the model's context holds {self._llama.context_size}"
            )
        emptied = self._format.tokens([*messages[:-1], {**messages[-1], "content": ""}])
        seed = body.get("seed")
        return Generation(
            prompt=prompt,
            stem=tuple(prompt[: common_length(prompt, emptied)]),
            max_tokens=min(room, body.get("max_completion_tokens") or body.get("max_tokens") or room),
            temperature=body.get("temperature") or 0.0,
            random=np.random.default_rng(None if seed is None else seed % 2**64),
            matcher=self._grammars.matcher(body.get("response_format")),
            end_tokens=self._llama.end_tokens,
        )
