"""Bundle the packs: build each one's wheel and unpack it, entry points and all, into a private folder of ours."""

from __future__ import annotations

import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilder

BUNDLE = "interlock_core/_bundled"


class BundlePacks(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        root, editable = Path(self.root), version == "editable"
        packs = sorted(project.parent for project in root.glob("plugins/*/pyproject.toml"))
        bundle = root / BUNDLE if editable else self._scratch / "bundle"
        shutil.rmtree(bundle, ignore_errors=True)
        for pack in packs:
            (wheel,) = WheelBuilder(str(pack)).build(directory=str(self._scratch), versions=["standard"])
            with zipfile.ZipFile(wheel) as archive:
                # An editable install takes only the metadata, and imports the code from where it is edited.
                archive.extractall(bundle, [n for n in archive.namelist() if not editable or ".dist-info/" in n])
            if editable:  # as pip notes it, so that the loader knows where the pack's code may come from
                source = json.dumps({"url": pack.as_uri(), "dir_info": {"editable": True}})
                metadata = "-".join(Path(wheel).name.split("-")[:2]) + ".dist-info"
                (bundle / metadata / "direct_url.json").write_text(source, encoding="utf-8")
        if editable:
            paths = self._scratch / "interlock_packs.pth"
            paths.write_text("".join(f"{pack}\n" for pack in packs), encoding="utf-8")
            build_data["force_include_editable"][str(paths)] = paths.name
        else:
            build_data["force_include"][str(bundle)] = BUNDLE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._scratch)
