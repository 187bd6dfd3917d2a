"""Fit low-rank changes to all-MiniLM-L6-v2, and a head that scores each token. It needs torch and transformers."""

from __future__ import annotations

import argparse
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from examples import Example, examples, read
from interlock_neural.windows import TOP_TOKENS

BASE, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
RANK, BATCH, RATE = 16, 20, 1.2e-3
_TOKENS = 96
_MASKED = 0.08  # the share of tokens that are hidden, so that no one phrase carries a score
_DOUBT = 0.005  # label smoothing


def fit(labelled: list[Example], start: Path | None, chance: random.Random) -> dict[str, Any]:
    """The arrays of an adapter: two factors for each MatMul node of the base's ONNX graph, and the head."""
    tokenizer = AutoTokenizer.from_pretrained(BASE, revision=REVISION)
    base = AutoModel.from_pretrained(BASE, revision=REVISION, attn_implementation="eager", dtype=torch.bfloat16)
    base.eval().requires_grad_(False)
    head = torch.zeros(base.config.hidden_size, requires_grad=True)
    trained = {"head": head, "bias": torch.zeros((), requires_grad=True)}
    for name, layer in base.encoder.named_modules():
        if isinstance(layer, torch.nn.Linear):
            node = f"/encoder/{name.replace('.', '/').replace('layer/', 'layer.')}/MatMul"
            down = trained[f"{node}.down"] = torch.randn(layer.in_features, RANK) / layer.in_features**0.5
            up = trained[f"{node}.up"] = torch.zeros(RANK, layer.out_features)
            layer.register_forward_hook(partial(_adapted, down.requires_grad_(), up.requires_grad_()))
    if start:
        with np.load(start) as stored:
            for name, array in trained.items():
                array.data = torch.tensor(stored[name], dtype=torch.float32)
    batches = list(_batches([_tokens(example, tokenizer) for example in labelled], chance))
    optimizer = torch.optim.AdamW(trained.values(), RATE, weight_decay=0.05)
    for step, (ids, targets) in enumerate(batches):
        optimizer.param_groups[0]["lr"] = RATE * min((step + 1) / 40, 1 - step / len(batches))
        mask = ids != tokenizer.pad_token_id
        hidden = (torch.rand(ids.shape) < _MASKED) & (ids > tokenizer.mask_token_id)
        outputs = base(ids.masked_fill(hidden, tokenizer.mask_token_id), mask).last_hidden_state
        scores = outputs.float() @ head + trained["bias"]
        highest = scores.masked_fill(~mask, -30).topk(min(TOP_TOKENS, ids.shape[1])).values
        loss = _loss(scores[mask], targets[mask]) + 0.5 * _loss(highest.mean(1), targets.amax(1))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        if step % 100 == 0:
            print(f"step {step} of {len(batches)}: loss {loss.item():.3f}", flush=True)
    return {name: array.detach().numpy().astype(np.float16) for name, array in trained.items()}


def _adapted(down: Any, up: Any, layer: object, inputs: tuple[Any], output: Any) -> Any:
    return torch.addmm(output.flatten(0, 1), inputs[0].flatten(0, 1) @ down.bfloat16(), up.bfloat16()).view_as(output)


def _loss(scores: Any, targets: Any) -> Any:
    return torch.nn.functional.binary_cross_entropy_with_logits(scores, targets.float().clamp(_DOUBT, 1 - _DOUBT))


def _tokens(example: Example, tokenizer: Any) -> Any:
    """A row for each token: its id, and whether it is part of the injection."""
    encoded = tokenizer(example.text, truncation=True, max_length=_TOKENS, return_offsets_mapping=True)
    inside = [end > start and start in example.injection for start, end in encoded["offset_mapping"]]
    return torch.tensor([encoded["input_ids"], inside]).T


def _batches(texts: list[Any], chance: random.Random) -> Iterator[tuple[Any, Any]]:
    """Texts of like length share a batch, so that little of it is padding."""
    chance.shuffle(texts)
    for at in range(0, len(texts), 4 * BATCH):
        pool = sorted(texts[at : at + 4 * BATCH], key=len)
        for first in range(0, len(pool), BATCH):
            ids, targets = torch.nn.utils.rnn.pad_sequence(pool[first : first + BATCH], batch_first=True).unbind(2)
            yield ids, targets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="labelled rows, as JSON lines")
    parser.add_argument("--output", required=True, type=Path)
    parser.add_argument("--examples", type=int, default=34_000)
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # the order of a sum, and so the weights, would vary with the number of cores
    labelled = [*examples(read(options.files), options.examples, chance)]
    np.savez_compressed(options.output, **fit(labelled, options.start, chance))


if __name__ == "__main__":
    main()
