"""The few llama.cpp C functions that we call, taken from the xllamacpp wheel.

The wheel's own server would compute a shared prefix once per slot. The C API can share it.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int8, c_int32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from akapen.errors import InputError

CONTEXT = 8192
BATCH = 128
CONTROL_TOKEN = 8


class Entry(NamedTuple):
    """One token to compute."""

    token: int
    position: int
    sequence: int
    wants_logits: bool


def _struct(*fields: tuple[str, Any]) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


def _skipped(at: int, until: int) -> tuple[str, Any]:
    return f"_{at}", ctypes.c_byte * (until - at)


# Layouts of the pinned build, on 64-bit systems. Fields that keep their defaults are skipped.
ModelParams = _struct(("devices", c_void_p), _skipped(8, 24), ("load_mode", c_int32), _skipped(28, 80))
ContextParams = _struct(
    *((name, c_int32) for name in ("n_ctx", "n_batch", "n_ubatch", "n_seq_max")),
    _skipped(16, 28),
    *((name, c_int32) for name in ("n_threads", "n_threads_batch")),
    _skipped(36, 141),
    ("kv_unified", c_bool),
    _skipped(142, 160),
    ("ctx_other", c_void_p),
)
Ints = POINTER(c_int32)
Batch = _struct(
    ("n_tokens", c_int32),
    ("token", Ints),
    ("embd", c_void_p),
    ("pos", Ints),
    ("n_seq_id", Ints),
    ("seq_id", POINTER(Ints)),
    ("logits", POINTER(c_int8)),
)
LogCallback = ctypes.CFUNCTYPE(None, c_int32, c_char_p, c_void_p)

# The result's type, then the arguments'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "backend_init": (None,),
    "log_set": (None, LogCallback, c_void_p),
    "model_default_params": (ModelParams,),
    "model_load_from_file": (c_void_p, c_char_p, ModelParams),
    "model_get_vocab": (c_void_p, c_void_p),
    "model_chat_template": (c_char_p, c_void_p, c_char_p),
    "model_n_ctx_train": (c_int32, c_void_p),
    "model_is_recurrent": (c_bool, c_void_p),
    "model_is_hybrid": (c_bool, c_void_p),
    "model_free": (None, c_void_p),
    "context_default_params": (ContextParams,),
    "init_from_model": (c_void_p, c_void_p, ContextParams),
    "vocab_n_tokens": (c_int32, c_void_p),
    "vocab_eos": (c_int32, c_void_p),
    "vocab_is_eog": (c_bool, c_void_p, c_int32),
    "vocab_get_attr": (c_int32, c_void_p, c_int32),
    "token_to_piece": (c_int32, c_void_p, c_int32, c_char_p, c_int32, c_int32, c_bool),
    "tokenize": (c_int32, c_void_p, c_char_p, c_int32, Ints, c_int32, c_bool, c_bool),
    "batch_init": (Batch, c_int32, c_int32, c_int32),
    "decode": (c_int32, c_void_p, Batch),
    "get_logits_ith": (POINTER(c_float), c_void_p, c_int32),
    "get_memory": (c_void_p, c_void_p),
    "memory_seq_cp": (None, c_void_p, c_int32, c_int32, c_int32, c_int32),
    "memory_seq_rm": (c_bool, c_void_p, c_int32, c_int32, c_int32),
}

_errors: list[str] = []


@LogCallback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == 4:
        _errors.append(text.decode(errors="replace").strip())


@cache
def _library() -> ctypes.CDLL:
    # Read when the library loads. Spinning threads are many times slower once another process takes a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    import xllamacpp

    library = ctypes.CDLL(xllamacpp.xllamacpp.__file__)
    if not hasattr(library, "llama_decode"):
        raise InputError(
            "The embedded model cannot run here: this system's xllamacpp wheel does not export llama.cpp's "
            "C API. Serve the model with llama.cpp or Ollama and name it with api_base."
        )
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(library, f"llama_{name}")
        function.restype, function.argtypes = result, arguments
    library.llama_log_set(_keep_errors, None)
    library.llama_backend_init()
    return library


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # On larger machines, half the cores are usually hyperthreads or efficiency cores.
    return max(min(cores, 4), cores // 2)


class Llama:
    """A loaded model and one attention cache, whose cells its sequences can share.

    Any thread may tokenize. The rest belongs to one thread.
    """

    def __init__(self, path: Path, sequences: int) -> None:
        c = self._c = _library()
        _errors.clear()
        model_params = c.llama_model_default_params()
        model_params.load_mode = 0  # Mapped weights would stay resident beside their repacked copy.
        model = c.llama_model_load_from_file(os.fsencode(path), model_params)
        if not model:
            raise InputError(f"{path} is not a GGUF model that llama.cpp can load: {' '.join(_errors[:1])}")
        self.context_size: int = min(CONTEXT, c.llama_model_n_ctx_train(model))
        params = c.llama_context_default_params()
        params.n_ctx, params.n_seq_max, params.kv_unified = self.context_size, sequences, True
        params.n_batch = params.n_ubatch = BATCH
        params.n_threads = params.n_threads_batch = _threads()
        self._context = c.llama_init_from_model(model, params)
        if not self._context:
            c.llama_model_free(model)
            raise RuntimeError(f"llama.cpp could not start {path}: {' '.join(_errors[:1])}")
        self._memory = c.llama_get_memory(self._context)
        self._batch = c.llama_batch_init(BATCH, 0, 1)
        self._vocab = c.llama_model_get_vocab(model)
        # A recurrent state cannot be cut back to a prefix.
        self.shares_prefixes = not (c.llama_model_is_recurrent(model) or c.llama_model_is_hybrid(model))
        self.chat_template: str = (c.llama_model_chat_template(model, None) or b"").decode()
        tokens = range(c.llama_vocab_n_tokens(self._vocab))
        self.pieces = [self._piece(token) for token in tokens]
        self.control_tokens = {t for t in tokens if c.llama_vocab_get_attr(self._vocab, t) & CONTROL_TOKEN}
        self.end_tokens = {t for t in tokens if c.llama_vocab_is_eog(self._vocab, t)}
        self.eos_token: int = c.llama_vocab_eos(self._vocab)

    def _piece(self, token: int) -> bytes:
        size = -self._c.llama_token_to_piece(self._vocab, token, None, 0, 0, True)
        piece = ctypes.create_string_buffer(size)
        self._c.llama_token_to_piece(self._vocab, token, piece, size, 0, True)
        return piece.raw

    def tokenize(self, text: bytes, *, first: bool = False, control: bool = False) -> list[int]:
        """`first` adds the model's opening token, if it has one; `control` reads control tokens as such."""
        tokens = (c_int32 * (len(text) + 8))()
        count = self._c.llama_tokenize(self._vocab, text, len(text), tokens, len(tokens), first, control)
        return tokens[:count]

    def decode(self, entries: Sequence[Entry]) -> bool:
        """Compute up to BATCH tokens. False means that the cache has no room, and nothing was done."""
        batch = self._batch
        batch.n_tokens = len(entries)
        for row, entry in enumerate(entries):
            batch.token[row], batch.pos[row], batch.seq_id[row][0], batch.logits[row] = entry
            batch.n_seq_id[row] = 1
        status: int = self._c.llama_decode(self._context, batch)
        if status not in (0, 1):
            raise RuntimeError(f"llama.cpp failed with status {status}: {' '.join(_errors[-1:])}")
        return status == 0

    def logits(self, row: int) -> NDArray[np.float32]:
        """The next-token scores of one entry of the last batch, valid until the next batch."""
        return np.ctypeslib.as_array(self._c.llama_get_logits_ith(self._context, row), (len(self.pieces),))

    def share(self, source: int, target: int, length: int) -> None:
        self._c.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def forget(self, sequence: int, start: int = 0) -> None:
        self._c.llama_memory_seq_rm(self._memory, sequence, start, -1)
