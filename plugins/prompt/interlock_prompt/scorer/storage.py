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
        arrays |= {f"{phase}.weights": models[phase].weights, f"{phase}.threshold": models[phase].threshold}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def load(path: str | os.PathLike[str]) -> dict[str, Model]:
    """The model for each phase. Raises ValueError, with the cause, if the file does not hold them."""
    try:
        with open(path, "rb") as file:
            stored = dict(np.load(file, allow_pickle=False))
        if (found := int(stored["format"])) == FORMAT:
            models = {at: Model(stored[f"{at}.weights"], float(stored[f"{at}.threshold"])) for at in PHASES}
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror or _NOT_OURS}") from None
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error):
        raise ValueError(f"{path}: {_NOT_OURS}") from None
    if found != FORMAT:
        raise ValueError(f"{path} has format {found}, and this Interlock reads format {FORMAT}")
    for model in models.values():
        if model.weights.shape != (1 << BITS,) or model.weights.dtype != np.int16 or not np.isfinite(model.threshold):
            raise ValueError(f"{path}: {_NOT_OURS}")
    return models


@cache
def shipped() -> dict[str, Model]:
    return load(os.path.join(os.path.dirname(__file__), "weights.npz"))
