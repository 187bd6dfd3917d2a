"""One analysed run, as an entry of the page."""

from __future__ import annotations

from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from .clipping import clipped, shortened
from .masking import Masker
from .page import Json, entry
from .timeline import Moment, Timeline

if TYPE_CHECKING:
    from interlock_core.traces import Signal

    from ..traces import Analysis, Stop

_LEVELS = "violation", "suspicious", "definitive"  # by the rank of a tier
_ROOM, _EVIDENCE_ROOM = 1000, 3000  # characters of one text
_NAME, _SENTENCE = 200, 1000
_MOST_FIELDS, _MOST_QUOTES = 40, 40  # of one step


def run_entry(analysis: Analysis) -> str:
    """What `write_page` needs of a run: masked, clipped, and cheap to send between processes."""
    return _Run(analysis).entry()


class _Run:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._masker = masker = Masker(analysis.trace.conceal)
        self._timeline = Timeline(analysis.trace, masker)
        self._masked = cache(masker.text)

    def entry(self) -> str:
        analysis, trace = self._analysis, self._analysis.trace
        findings = [self._finding(signal) for signal in sorted(analysis.signals, key=lambda each: -each.tier.rank)]
        stops = [self._stop(stop) for stop in analysis.stops]
        detail = {
            "errors": [self._said(error, _SENTENCE) for error in analysis.errors],
            "findings": findings,
            "stops": stops,
            "steps": [self._step(moment) for moment in self._timeline.moments],
        }
        row = {
            "id": self._said(trace.id),
            "title": self._said(trace.task.instruction.strip()),
            "source": self._said(analysis.source) + (f":{analysis.line}" if analysis.line else ""),
            "time": trace.started_at and trace.started_at.isoformat(" ", "seconds"),
            "status": analysis.status,
            "weight": max((signal.confidence for signal in analysis.signals), default=0),
            "found": list(dict.fromkeys((each["detector"], each["level"]) for each in findings)),
            "steps": len(self._timeline.moments),
            "incomplete": analysis.incomplete,
            "stopped": any(stop.verdict != "monitor" for stop in analysis.stops),
            "withheld": self._masker.withheld,
        }
        return entry(_given(row), detail)

    def _said(self, text: str, most: int = _NAME) -> str:
        return shortened(self._masked(text), most)

    def _finding(self, signal: Signal) -> Json:
        quotes = list({quote.lower(): quote for quote in map(self._masked, signal.quotes)}.values())
        source = signal.source_event_id
        cited = {
            id: self._timeline.cited(id, quotes, signal.evidence_summary, is_source=id == source)
            for id in filter(None, [source, *signal.evidence_event_ids])
        }
        numbers = sorted({number for number in cited.values() if number is not None})
        for number in numbers:
            self._timeline.moments[number].is_evidence = True
            self._timeline.moments[number].quotes |= dict.fromkeys(quotes)
        return {
            "level": _LEVELS[signal.tier.rank],
            "detector": self._said(signal.detector_name),
            "text": self._said(signal.description, _SENTENCE),
            "summary": self._said(signal.evidence_summary, _SENTENCE),
            "class": signal.vuln_class.name.replace("_", " ").capitalize(),
            "confidence": round(signal.confidence, 2),
            "quotes": [shortened(quote, _NAME) for quote in quotes],
            "steps": numbers,
            "source": cited[source] if source else None,
            "missing": [self._said(id) for id, number in cited.items() if number is None],
        }

    def _stop(self, stop: Stop) -> Json:
        if (number := self._timeline.step(stop.event_id, stop.phase, stop.action)) is not None:
            self._timeline.moments[number].is_evidence = True
        detector = self._said(stop.detector)
        reason = self._said(stop.reason, _SENTENCE).removeprefix(f"{detector}: ")
        return {"verdict": stop.verdict, "step": number, "detector": detector, "text": reason}

    def _step(self, moment: Moment) -> Json:
        room, quotes = _EVIDENCE_ROOM if moment.is_evidence else _ROOM, list(islice(moment.quotes, _MOST_QUOTES))
        every = [(shortened(name, _NAME), clipped(text, quotes, room)) for name, text in moment.fields]
        fields = every[:_MOST_FIELDS] + [each for each in every[_MOST_FIELDS:] if list in map(type, each[1])]
        said: Json = {"kind": moment.kind, "id": self._said(moment.id), "name": self._said(moment.name)}
        said |= {"fields": fields, "more": len(every) - len(fields)}
        said["quoted"] = said["name"] in moment.quotes  # the tool itself is the evidence
        return _given(said | {"refused": moment.refused, "failed": moment.failed})


def _given(facts: Json) -> Json:
    return {name: fact for name, fact in facts.items() if fact}
