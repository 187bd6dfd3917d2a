"""MkDocs hooks. Pages keep their places in the repository, so that one link works there and on the site."""

from __future__ import annotations

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent


def _paths(*globs: str) -> list[str]:
    return [path.relative_to(ROOT).as_posix() for glob in globs for path in sorted(ROOT.glob(glob))]


_PAGE = re.compile(r"(?m)^\| \[(.+?)\]\((docs/.+?)\)")
_PACKS = _paths("plugins/*/README.md", "plugins/*/*/*/MODEL_CARD.md", "contrib/*/README.md")
_OTHERS = ["interlock/sidecar/node/README.md", "SECURITY.md", "CONTRIBUTING.md", "CHANGELOG.md"]


def on_config(config: MkDocsConfig) -> None:
    """The README's tables are the one list of pages. Each table is a group, named by its first column."""
    tables = re.findall(r"(?m)^\| (\w+) \| Topic \|\n((?:\|.*\n)+)", (ROOT / "README.md").read_text(encoding="utf-8"))
    groups = [{group: [{title: path} for title, path in _PAGE.findall(rows)]} for group, rows in tables]
    config.nav = ["README.md", *groups, {"Packs": _PACKS}, *_OTHERS]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = ["README.md", "LICENSE", *_paths("docs/*", "examples/*.py"), *_PACKS, *_OTHERS]
    return Files([*theme, *(File(path, str(ROOT), config.site_dir, config.use_directory_urls) for path in paths)])
