"""The file of weights: a NumPy archive with one model for results and one for tool listings."""

from __future__ import annotations

import io
import os
import zlib
from functools import cache
from typing import Any
from zipfile import BadZipFile

import numpy as np

from .features import BITS
from .model import Model

FORMAT = 1
PHASES = ("result", "listing")

_NOT_OURS = "it is not a file that `interlock train` wrote"


def dumps(models: dict[str, Model]) -> bytes:
    """The same models always give the same bytes."""
    arrays: dict[str, Any] = {"format": FORMAT}
    for phase in PHASES:
        arrays |= {f"{phase}.{name}": value for name, value in vars(models[phase]).items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def load(path: str | os.PathLike[str]) -> dict[str, Model]:
    """The model for each phase. Raises ValueError, with the cause, if the file does not hold them."""
    try:
        with open(path, "rb") as file:
            stored = dict(np.load(file, allow_pickle=False))
        if (found := int(stored["format"])) == FORMAT:
            models = {phase: _model(stored, phase) for phase in PHASES}
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror or _NOT_OURS}") from None
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error):
        raise ValueError(f"{path}: {_NOT_OURS}") from None
    if found != FORMAT:
        raise ValueError(f"{path} has format {found}, and this Interlock reads format {FORMAT}")
    return models


def _model(stored: dict[str, Any], phase: str) -> Model:
    model = Model(stored[f"{phase}.weights"], int(stored[f"{phase}.window"]), float(stored[f"{phase}.threshold"]))
    has_table = model.weights.shape == (1 << BITS,) and model.weights.dtype == np.int16
    if not (has_table and model.window > 0 and np.isfinite(model.threshold)):
        raise ValueError(phase)
    return model


@cache
def shipped() -> dict[str, Model]:
    return load(os.path.join(os.path.dirname(__file__), "weights.npz"))
