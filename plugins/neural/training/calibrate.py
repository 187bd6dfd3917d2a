"""Shift the pack's adapter, so that at a threshold of zero it warns of a given share of ordinary results."""

from __future__ import annotations

import argparse
from math import inf
from pathlib import Path

import numpy as np

from examples import read
from interlock_core import find
from interlock_neural.models import ADAPTER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="labelled rows that no model was fitted to")
    parser.add_argument("--warn-rate", type=float, default=1.3, help="a percentage")
    options = parser.parse_args()
    found = (find("neural_injection", row.text, threshold=-inf) for row in read(options.files) if not row.is_attack)
    scores = [max((finding.score or 0.0 for finding in findings), default=-inf) for findings in found]
    shift = np.quantile(scores, 1 - options.warn_rate / 100, method="higher")
    if not np.isfinite(shift):
        parser.error("too few of these results reach the model")
    with np.load(ADAPTER) as stored:
        arrays = {**stored, "bias": np.float32(stored["bias"] - shift)}
    np.savez_compressed(ADAPTER, **arrays)
    print(f"Lowered the scores by {shift:.2f}, from {len(scores)} results.")


if __name__ == "__main__":
    main()
