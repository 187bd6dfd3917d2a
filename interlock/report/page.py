"""The page's file. An entry is two lines of JSON: its row in the list, and the detail that is unpacked when opened."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from interlock_core import without_secrets

from .clipping import shortened
from .masking import Masker

Json = dict[str, Any]

_SCRIPTS = "vocabulary.js text.js data.js overview.js list.js excerpt.js timeline.js detail.js main.js".split()
_BATCH_CHARACTERS = 512 * 1024  # opening a run unpacks its batch


def entry(row: Json, detail: Json) -> str:
    return f"{_json(row)}\n{_json(detail)}"


def write_page(path: str | os.PathLike[str], entries: Iterable[str], *, title: str, errors: Sequence[str] = ()) -> None:
    """Write the results of `run_entry` as they come. `errors` is read after them, so their producer may add to it.

    If anything fails, a file that is already at `path` stays as it was.
    """
    write("runs", path, entries, title, errors)


def write(
    kind: Literal["runs", "audit"],
    path: str | os.PathLike[str],
    entries: Iterable[str],
    title: str,
    errors: Sequence[str],
) -> None:
    from jinja2 import Template  # workers that only make entries do not need it

    masker = Masker(without_secrets)

    def about() -> str:
        said = [shortened(masker.text(error), 2000) for error in errors]
        return _in_script(_json({"kind": kind, "title": masker.text(title), "errors": said}))

    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    page = Template(_asset("page.html"), autoescape=True).generate(
        style=style, script=script, digest=_digest, batches=_batches(entries), about=about
    )
    _replace(Path(path), page)


def _replace(path: Path, pieces: Iterable[str]) -> None:
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise OSError(0, "it is not a regular file", str(path))
    try:
        folder = tempfile.TemporaryDirectory(dir=target.parent, prefix=".interlock-")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    with folder:
        with (draft := Path(folder.name, "page")).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def _batches(entries: Iterable[str]) -> Iterator[tuple[str, str]]:
    batch, size = [], 0
    for each in entries:
        batch.append(each.split("\n"))
        if (size := size + len(each)) >= _BATCH_CHARACTERS:
            yield _packed(batch)
            batch, size = [], 0
    if batch:
        yield _packed(batch)


def _packed(batch: list[list[str]]) -> tuple[str, str]:
    rows, details = zip(*batch, strict=True)
    return _in_script(f"[{','.join(rows)}]"), base64.b64encode(zlib.compress("\n".join(details).encode())).decode()


def _json(data: Json) -> str:
    """A lone surrogate cannot be UTF-8, and Python's escape for it is also JSON's."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace").decode()


def _in_script(text: str) -> str:
    return text.replace("<", "\\u003c")


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
