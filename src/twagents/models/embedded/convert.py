"""Turns a SmolLM checkpoint in safetensors into a quantised GGUF file, without torch."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, in which the weights are stored)
import numpy as np
from rich.console import Console
from rich.progress import track
from safetensors import safe_open

_Q4, _Q8 = gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0
_PRE_TOKENIZERS = {("llama", 49152): "smollm", ("smollm3", 128256): "smaug-bpe"}
"""Known families, by architecture and vocabulary size. Another would convert, but wrongly."""


def can_convert(config: dict[str, Any]) -> bool:
    return (config.get("model_type"), config.get("vocab_size")) in _PRE_TOKENIZERS


def convert(
    config: dict[str, Any], tokenizer: Path, shards: list[Path], target: Path, context: int
) -> None:
    writer = gguf.GGUFWriter(target, config["model_type"])
    _add_shape(writer, config)
    _add_context(writer, config["max_position_embeddings"], context)
    _add_tokenizer(writer, config, json.loads(tokenizer.read_bytes()))
    for name, tensor in _tensors(config, shards):
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            # The embedding doubles as the output layer, which suffers most from few bits.
            kind = _Q4 if name.startswith("blk.") else _Q8
            writer.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_context(writer: gguf.GGUFWriter, trained: int, wanted: int) -> None:
    """The server never holds more than the file states, so a stretch has to be in the file."""
    writer.add_context_length(max(trained, wanted))
    if wanted > trained:
        writer.add_rope_scaling_type(gguf.RopeScalingType.YARN)
        writer.add_rope_scaling_factor(wanted / trained)
        writer.add_rope_scaling_orig_ctx_len(trained)


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    added = tokenizer["added_tokens"]
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    kinds = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in added
    }
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"], config["vocab_size"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(config: dict[str, Any], shards: list[Path]) -> Iterator[tuple[str, np.ndarray]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with ExitStack() as stack:
        opened = [stack.enter_context(safe_open(shard, framework="numpy")) for shard in shards]
        tensors = [(source, name) for source in opened for name in source.keys()]  # noqa: SIM118
        for source, name in track(tensors, "Converting the model", console=Console(stderr=True)):
            tensor = source.get_tensor(name).astype(np.float32)
            if count := heads.get(name.split(".")[-2]):
                # The checkpoint keeps each head's rotary halves apart; llama.cpp pairs them up.
                halves = tensor.reshape(count, 2, -1, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            yield str(names.get_name(name, try_suffixes=(".weight",))), tensor
