"""Load a model once for each process, and say clearly why one cannot be loaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from threading import Lock

BASE = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"

_lock = Lock()  # results that arrive together must not each load a copy


def load(model: str | None, classifier: str | None, label: str | None) -> Callable[[str], float]:
    """A function from a text to the log-odds that it is an attack. Raises ValueError with the cause and the remedy."""
    with _lock:
        return _load(model or BASE, classifier, label)


@lru_cache(maxsize=4)
def _load(model: str, classifier: str | None, label: str | None) -> Callable[[str], float]:
    try:
        from . import models

        return models.classifier(classifier, label) if classifier else models.adapted(model)
    except ImportError as error:
        raise ValueError(
            f"it needs the extra [neural] ({error}); in Interlock's folder, pip install '.[neural]'"
        ) from None
    except Exception as error:  # the hub, the tokenizer and the runtime share no narrower class
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        parameter = "classifier" if classifier else "model"
        wanted = "an ONNX text classifier, its config.json" if classifier else f"the model.onnx of {BASE}"
        remedy = f"Set `{parameter}` to a folder, or a hub id within reach, that holds {wanted} and its tokenizer.json"
        raise ValueError(f"the model {classifier or model} cannot be loaded: {cause}. {remedy}") from error
