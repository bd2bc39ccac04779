"""Turn a SmolLM2 checkpoint into a Q4_0 GGUF file, a few rows at a time."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

SOURCE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
ROWS_AT_ONCE = 512
Type = gguf.GGMLQuantizationType


def convert(source: Path, target: Path) -> None:
    """Write the checkpoint in the folder `source` to the file `target`."""
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with (source / "model.safetensors").open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
        header.pop("__metadata__", None)
        for name, entry in header.items():
            shape, kind = entry["shape"], _storage(name, entry["shape"])
            per_block, block_bytes = gguf.GGML_QUANT_SIZES[kind]
            size = int(np.prod(shape)) // per_block * block_bytes
            gguf_name = str(names.get_name(name, try_suffixes=(".weight",)))
            writer.add_tensor_info(gguf_name, shape, np.dtype(np.float32), size, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, entry in header.items():
            begin, end = entry["data_offsets"]
            file.seek(start + begin)
            weights = np.frombuffer(file.read(end - begin), np.uint16).reshape(entry["shape"])
            if "q_proj" in name:
                weights = _interleave(weights, config["num_attention_heads"])
            elif "k_proj" in name:
                weights = _interleave(weights, config["num_key_value_heads"])
            writer.write_tensor_data(_quantize(weights, _storage(name, entry["shape"])))
    writer.close()


def _storage(name: str, shape: list[int]) -> Type:
    if len(shape) == 1:
        return Type.F32
    return Type.Q8_0 if "embed_tokens" in name else Type.Q4_0


def _interleave(weights: NDArray[np.uint16], heads: int) -> NDArray[np.uint16]:
    """llama.cpp rotates neighbouring pairs; the checkpoint pairs the two halves of a head."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _quantize(bfloat16: NDArray[np.uint16], kind: Type) -> NDArray[Any]:
    parts = (bfloat16[row : row + ROWS_AT_ONCE] for row in range(0, len(bfloat16), ROWS_AT_ONCE))
    floats = ((part.astype(np.uint32) << 16).view(np.float32) for part in parts)
    return np.concatenate([gguf.quantize(part, kind) for part in floats])


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])
