"""What the installed detectors declare, as data."""

from __future__ import annotations

from inspect import Parameter, signature
from typing import Any

from interlock_core import Detector, Example, Verdict
from interlock_core.packs import Pack

from .policy.plan import preset_contents


def entries(packs: list[Pack]) -> list[dict[str, Any]]:
    presets = preset_contents()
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
        "fires": list(map(_example, detector.fires)),
        "passes": list(map(_example, detector.passes)),
    }


def _example(example: Example) -> str:
    text = f"{example.action}({', '.join(f'{key}={value!r}' for key, value in example.args.items())})"
    if example.phase == "result":
        text += f" returns {example.result!r}"
    elif example.phase != "call":
        text = f"{example.phase}: {text}"
    text = text if len(text) <= 160 else f"{text[:160]}…"
    return text + (f", after {len(example.earlier)} earlier" if example.earlier else "")
