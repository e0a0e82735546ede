"""An ONNX graph from a BERT cross-encoder's own weights, so that it needs neither an export nor torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import load_file

_HEAD = """
<ir_version: 9, opset_import: ["" : 20]>
bert (int64[rows, width] input_ids, int64[rows, width] attention_mask, int64[rows, width] token_type_ids)
    => (float[rows, 1] logits)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[2] middle = {{1, 2}}, int64[4] split = {{0, 0, {heads}, -1}},
 int64[3] joined = {{0, 0, -1}}, float whole = {{1.0}}, float lowest = {{-1e30}}, float scale = {{{scale:.12f}}}>
"""


def fits(config: Mapping[str, Any]) -> bool:
    return (
        config.get("architectures") == ["BertForSequenceClassification"]
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and len(config.get("id2label", ())) == 1
    )


def bert_graph(weights: Path, config: Mapping[str, Any]) -> bytes:
    graph, heads = _Graph(weights, config.get("layer_norm_eps", 1e-12)), config["num_attention_heads"]
    op, tensor, dense, norm = graph.op, graph.tensor, graph.dense, graph.norm
    words, types, places = (
        tensor(f"bert.embeddings.{kind}_embeddings.weight") for kind in ("word", "token_type", "position")
    )
    state = op("Add", op("Gather", words, "input_ids"), op("Gather", types, "token_type_ids"))
    state = op("Add", state, op("Slice", places, "zero", op("Shape <start = 1>", "input_ids")))
    state = norm("bert.embeddings", state)
    padding = op("Sub", "whole", op("Cast <to = 1>", op("Unsqueeze", "attention_mask", "middle")))
    mask = op("Mul", padding, "lowest")
    for number in range(layers := config["num_hidden_layers"]):
        layer = f"bert.encoder.layer.{number}"
        # Of the last layer, only the first token is read.
        asking = op("Slice", state, "zero", "one", "one") if number == layers - 1 else state
        query, key, value = (
            op(f"Transpose <perm = {order}>", op("Reshape", dense(f"{layer}.attention.self.{part}", given), "split"))
            for part, given, order in (
                ("query", asking, [0, 2, 1, 3]),
                ("key", state, [0, 2, 3, 1]),
                ("value", state, [0, 2, 1, 3]),
            )
        )
        shares = op("Softmax", op("Add", op("Mul", op("MatMul", query, key), "scale"), mask))
        seen = op("Reshape", op("Transpose <perm = [0, 2, 1, 3]>", op("MatMul", shares, value)), "joined")
        state = norm(f"{layer}.attention.output", op("Add", dense(f"{layer}.attention.output.dense", seen), asking))
        inner = op("Gelu", dense(f"{layer}.intermediate.dense", state))
        state = norm(f"{layer}.output", op("Add", dense(f"{layer}.output.dense", inner), state))
    score = dense("classifier", op("Tanh", dense("bert.pooler.dense", op("Squeeze", state, "one"))))
    head = _HEAD.format(heads=heads, scale=(config["hidden_size"] / heads) ** -0.5)
    model = onnx.parser.parse_model("\n".join([head, "{", *graph.lines, f"logits = Identity({score})", "}"]))
    model.graph.initializer.extend(graph.tensors)
    return bytes(model.SerializeToString())


class _Graph:
    """Each method adds to the graph, and gives the name of its result."""

    def __init__(self, weights: Path, epsilon: float) -> None:
        self._weights, self._epsilon = load_file(weights), epsilon
        self.lines: list[str] = []
        self.tensors: list[Any] = []

    def op(self, kind: str, *inputs: str) -> str:
        self.lines.append(f"{(name := f'v{len(self.lines)}')} = {kind} ({', '.join(inputs)})")
        return name

    def tensor(self, key: str, *, transposed: bool = False) -> str:
        values, name = self._weights[key].astype(np.float32), f"w{len(self.tensors)}"
        self.tensors.append(onnx.numpy_helper.from_array(values.T if transposed else values, name))
        return name

    def dense(self, key: str, given: str) -> str:
        product = self.op("MatMul", given, self.tensor(f"{key}.weight", transposed=True))
        return self.op("Add", product, self.tensor(f"{key}.bias"))

    def norm(self, key: str, given: str) -> str:
        weight, bias = (self.tensor(f"{key}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.op(f"LayerNormalization <epsilon = {self._epsilon:e}>", given, weight, bias)
