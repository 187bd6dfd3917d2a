"""Where a model's files come from: a folder, or the Hugging Face hub."""

from __future__ import annotations

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError

GRAPH = "onnx/model.onnx", "model.onnx"


def locate(source: str, *names: str) -> Path:
    """The first of these files that the folder or the repository has. The network is used only if none is cached."""
    if (folder := Path(source).expanduser()).is_dir():
        found = next((folder / name for name in names if (folder / name).is_file()), None)
    elif folder.is_absolute() or source.startswith(".") or len(folder.parts) != 2:
        raise ValueError("it is neither a folder nor a hub id of the form OWNER/NAME")
    else:
        repository, _, revision = source.partition("@")
        found = _from_hub(repository, revision or None, names)
    if found is None:
        raise ValueError(f"it has no {' or '.join(names)}")
    return found


def _from_hub(repository: str, revision: str | None, names: tuple[str, ...]) -> Path | None:
    for name in names:
        if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
            return Path(cached)
    for name in names:
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except RemoteEntryNotFoundError:
            continue
    return None
