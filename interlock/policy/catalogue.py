"""What the installed detectors declare, as data."""

from __future__ import annotations

from inspect import Parameter, signature
from typing import Any

from interlock_core import Detector, Verdict
from interlock_core.plugins.pack import Pack
from interlock_core.plugins.registry import installed_registry

from .plan import preset_contents


def entries(packs: list[Pack]) -> list[dict[str, Any]]:
    presets = preset_contents(installed_registry())
    return [
        _entry(pack, detector, [name for name, ids in presets.items() if detector.id in ids])
        for pack in packs
        for detector in pack.detectors
    ]


def _entry(pack: Pack, detector: Detector[...], presets: list[str]) -> dict[str, Any]:
    rule = detector.sample()
    parameters = [each.replace(annotation=Parameter.empty) for each in signature(detector.factory).parameters.values()]
    return {
        "id": detector.id,
        "factory": detector.name,
        "signature": f"{detector.name}{signature(lambda: None).replace(parameters=parameters)}",
        "pack": pack.name,
        "verdict": "label" if detector.verdict is Verdict.ALLOW else detector.verdict.word,
        "catches": detector.catches,
        "misses": detector.misses,
        "phases": sorted(rule.phases),
        "roles": sorted(map(str, rule.roles)),
        "readers": list(rule.readers),
        "owasp": list(detector.owasp),
        "strict": detector.strict,
        "presets": presets,
        "fires": list(map(str, detector.fires)),
        "passes": list(map(str, detector.passes)),
    }
