"""Write a new pack's folder."""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

from interlock_core.plugins.entry_points import installed_entry_points
from interlock_core.plugins.hooks import CONTRACT

_TEMPLATE = Path(__file__).parent / "template"


def write_pack(folder: Path) -> list[Path]:
    """The folder's name is the pack's. Raises ValueError, having written nothing, if it cannot be used."""
    name = folder.resolve().name
    snake = name.lower().replace("-", "_")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+)*", name):
        raise ValueError(f"a pack's name is letters and digits, perhaps joined by - or _, and {name!r} is not")
    if snake in ("core", "guard", *(entry.name.lower().replace("-", "_") for entry in installed_entry_points())):
        raise ValueError(f"the name {name!r} is taken by an installed pack, or by Interlock itself")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} already exists")
    fields = {"name": name, "snake": snake, "module": f"interlock_{snake}", "contract": CONTRACT}
    written = []
    for template in sorted(_TEMPLATE.rglob("*.in")):
        relative = template.relative_to(_TEMPLATE).as_posix().removesuffix(".in")
        target = folder / relative.replace("module/", f"interlock_{snake}/").replace("test_pack", f"test_{snake}")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(Template(template.read_text(encoding="utf-8")).substitute(fields), encoding="utf-8")
        written.append(target)
    return written
