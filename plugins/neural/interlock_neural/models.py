"""Text classifiers on ONNX Runtime. Each gives the log-odds that a text is an attack."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from .files import GRAPH, locate
from .windows import TOP_TOKENS

ADAPTER = Path(__file__).with_name("adapter.npz")
_BASE_SHA256 = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
_TOKENS = 512
_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


def adapted(source: str, adapter: Path = ADAPTER) -> Callable[[str], float]:
    """all-MiniLM-L6-v2, with the low-rank changes and the head that were trained for it."""
    import onnx

    graph = locate(source, *GRAPH).read_bytes()
    if hashlib.sha256(graph).hexdigest() != _BASE_SHA256:  # on other weights the adapter would give noise
        raise ValueError("its model.onnx is not the export of all-MiniLM-L6-v2 that the adapter was trained for")
    with np.load(adapter) as stored:
        trained = {name: array.astype(np.float32) for name, array in stored.items()}
    base = onnx.load_from_string(graph)
    tensors = {tensor.name: tensor for tensor in base.graph.initializer}
    inputs = {node.name: node.input for node in base.graph.node}
    for node in (name.removesuffix(".up") for name in trained if name.endswith(".up")):
        tensor = tensors[inputs[node][1]]
        weights = onnx.numpy_helper.to_array(tensor) + trained[f"{node}.down"] @ trained[f"{node}.up"]
        tensor.CopyFrom(onnx.numpy_helper.from_array(weights, tensor.name))
    run, head, bias = _runner(source, base.SerializeToString()), trained["head"], trained["bias"]
    return lambda text: float(np.sort(run(text) @ head)[-TOP_TOKENS:].mean() + bias)


def classifier(source: str, label: str | None) -> Callable[[str], float]:
    """Any sequence classifier. Of two labels, the second means attack unless `label` names the other."""
    run = _runner(source, str(locate(source, *GRAPH)))
    if len(shape := run("A first text.").shape) != 1:
        raise ValueError("it is not a text classifier, since its output is not one logit for each label")
    named = json.loads(locate(source, "config.json").read_bytes()).get("id2label", {})
    labels = [named.get(str(number), f"LABEL_{number}") for number in range(shape[0])]
    if label not in labels and (label is not None or len(labels) > 2):
        raise ValueError(f"`label` must be the one of {', '.join(labels)} that means attack")
    attack = len(labels) - 1 if label is None else labels.index(label)

    def log_odds(text: str) -> float:
        logits = run(text)
        others = np.delete(logits, attack)
        return float(logits[attack] - (np.logaddexp.reduce(others) if len(others) else 0))

    return log_odds


def _runner(source: str, graph: bytes | str) -> Callable[[str], Any]:
    """Gives the graph's first output. Each text runs alone, so that its score never depends on its neighbours."""
    tokenizer = Tokenizer.from_file(str(locate(source, "tokenizer.json"))).compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a pool would spin between checks, and would not survive a fork
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    types = {each.name: each.type for each in session.get_inputs()}
    if unknown := [name for name, kind in types.items() if name not in _INPUTS or kind not in _TYPES]:
        raise ValueError(f"it takes the input {unknown[0]}, which a tokenizer does not give")

    def run(text: str) -> Any:
        encoded = tokenizer.encode(text, encode_special_tokens=True, padding=None, truncation=Truncation(_TOKENS))
        feed = {name: np.array([getattr(encoded, _INPUTS[name])], _TYPES[kind]) for name, kind in types.items()}
        return session.run(None, feed)[0][0]

    return run
