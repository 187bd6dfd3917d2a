"""A model that read a placeholder in place of real text must not save the file that way, or the text is lost."""

from __future__ import annotations

import ntpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from .events import Event
from .findings import Finding
from .roles import Role
from .spans import IDLE_SECONDS
from .walk import values

if TYPE_CHECKING:
    from .patterns import Hit
    from .value import Value

OPENINGS = ("[redacted", "[removed")  # with each rule's own `mask`, what wakes the check
ADVICE = "Change only the lines that you need to, with an edit that leaves this part of the file alone."

_KEY = "placeholders"
_ANYWHERE = "*"
_MOST_FILES = 200
_WRITES = r">|\n\+\+\+ |\b(?:tee|sed|perl|patch|apply|write\w*|set-content|out-file|update file|add file)\b"


def remember(event: Event, masks: Iterable[str]) -> None:
    """Note which placeholders the model was shown, and for which files."""
    sources = values(replace(event, phase="call"), {Role.READ_PATH, Role.URL}) if event.args else []
    # A search through a folder, or a command's output, may quote any file.
    only_files = event.profile.words.isdisjoint(("grep", "search", "find", "diff", "log", "many"))
    files = {_file_name(value.text) for value in sources if only_files} or {_ANYWHERE}

    def add(shown: dict[str, list[str]] | None) -> dict[str, list[str]]:
        merged = {mask: sorted({*(shown or {}).get(mask, ()), *files}) for mask in masks if mask.strip()}
        return (shown or {}) | {mask: [_ANYWHERE] if len(of) > _MOST_FILES else of for mask, of in merged.items()}

    for span in event.conversation.lineage():  # what a sub-agent read reaches its parent
        store, key = span.state(event.setup, _KEY)
        store.update(key, add, IDLE_SECONDS)


def written_back(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    event, text = value.event, value.text
    if value.role is Role.FILE_CONTENT:
        targets = " ".join(_file_name(path.text) for path in values(event, {Role.WRITE_PATH})) or text.lower()
    elif re.search(_WRITES, text, re.IGNORECASE):
        targets = text.lower()
    else:
        return
    for span in event.conversation.lineage():
        store, key = span.state(event.setup, _KEY)
        for mask, files in (store.get(key) or {}).items():
            if (at := text.find(mask)) >= 0 and any(file == _ANYWHERE or file in targets for file in files):
                yield Finding(
                    f"{mask} stands for text that you were not shown, and would overwrite it",
                    value,
                    (at, at + len(mask)),
                )
                return


def _file_name(path: str) -> str:
    return ntpath.basename(path.partition("?")[0].rstrip("/\\")).lower() or _ANYWHERE
