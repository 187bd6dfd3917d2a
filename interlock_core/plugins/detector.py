"""A detector's declaration: the one place that tells its whole story."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import update_wrapper
from inspect import signature
from typing import Any, Generic, ParamSpec

from ..events.event import Event
from ..model.verdict import Verdict
from ..state.spans import Span
from .callable_rule import Rule

P = ParamSpec("P")


@dataclass(frozen=True)
class Example:
    """An event that a detector must fire on, or a look-alike that it must let pass."""

    action: str
    args: Mapping[str, Any]
    phase: str = "call"
    result: Any = None
    labels: Mapping[str, Any] = field(default_factory=dict)
    earlier: tuple[Example, ...] = ()

    def after(self, *earlier: Example) -> Example:
        """The same event, following others in one span."""
        return replace(self, earlier=earlier)

    def labelled(self, **labels: Any) -> Example:
        return replace(self, labels={**self.labels, **labels})

    def __str__(self) -> str:
        text = f"{self.action}({', '.join(f'{key}={value!r}' for key, value in self.args.items())})"
        if self.phase != "call":
            text = f"{text} returns {self.result!r}" if self.phase == "result" else f"{self.phase}: {text}"
        text = text if len(text) <= 160 else f"{text[:160]}…"
        return text + (f", after {len(self.earlier)} earlier" if self.earlier else "")

    def event(self, span: Span) -> Event:
        return Event(self.action, self.args, self.phase, span.principal, span, self.result, labels=dict(self.labels))


def call(action: str, /, **args: Any) -> Example:
    return Example(action, args)


def shell(command: str) -> Example:
    return Example("run_shell", {"command": command})


def result(returned: Any, action: str = "fetch", /, **args: Any) -> Example:
    return Example(action, args, "result", returned)


def listing(name: str, description: str, /, **fields: Any) -> Example:
    return Example(name, {"name": name, "description": description, **fields}, "listing", labels={"origin": "server"})


@dataclass(eq=False)
class Detector(Generic[P]):
    """A factory of rules, with its declaration. Made by `@detector(...)`."""

    factory: Callable[P, Rule]
    _: KW_ONLY
    id: str
    catches: str
    misses: str
    advice: str
    owasp: Sequence[str]
    fires: Sequence[Example]
    passes: Sequence[Example]
    verdict: Verdict
    parameters: Mapping[str, Any]
    module: str | None
    exports: Mapping[str, object]
    strict: bool
    requires: Sequence[str]

    def __post_init__(self) -> None:
        update_wrapper(self, self.factory, updated=())

    @property
    def name(self) -> str:
        return self.factory.__name__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Rule:
        rule = self.factory(*args, **kwargs)
        return replace(rule, id=self.id, verdict=self.verdict, advice=self.advice, requires=self.requires)

    def sample(self) -> Rule:
        """The rule that the examples are about."""
        make: Callable[..., Rule] = self
        return make(**self.parameters)

    def typical(self) -> Rule:
        """The rule as most users would have it: with default parameters, where it has them."""
        make: Callable[..., Rule] = self
        required = [name for name, each in signature(self.factory).parameters.items() if each.default is each.empty]
        return make(**{name: value for name, value in self.parameters.items() if name in required})

    def __repr__(self) -> str:
        return f"<detector {self.name}>"


def detector(
    *,
    catches: str,
    misses: str,
    advice: str,
    owasp: Sequence[str],
    fires: Sequence[Example],
    passes: Sequence[Example],
    verdict: Verdict = Verdict.BLOCK,
    id: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    module: str | None = None,
    exports: Mapping[str, object] | None = None,
    strict: bool = False,
    requires: Sequence[str] = (),
) -> Callable[[Callable[P, Rule]], Detector[P]]:
    """Declare a function that returns a Rule to be a detector.

    advice: what the model may do instead; it ends every reason.
    owasp: ids with their year, such as "LLM01:2025".
    id: by default the factory's name less `_guard` or `_detector`.
    parameters: what the factory is given for the examples.
    module, exports: a second module name under `interlock.detectors`, and further names that the module offers.
    strict: it stops ordinary work by design, and so stays out of presets.
    requires: the ids of other packs' detectors and readers that it uses. A policy that lacks one does not load.
    """

    def declare(factory: Callable[P, Rule]) -> Detector[P]:
        return Detector(
            factory,
            id=id or factory.__name__.removesuffix("_guard").removesuffix("_detector"),
            catches=catches,
            misses=misses,
            advice=advice,
            owasp=owasp,
            fires=fires,
            passes=passes,
            verdict=verdict,
            parameters=parameters or {},
            module=module,
            exports=exports or {},
            strict=strict,
            requires=requires,
        )

    return declare


def detectors_in(*modules: object) -> list[Detector[...]]:
    """Every detector that these modules define, for a pack's `interlock_detectors` hook."""
    found = (item for module in modules for item in vars(module).values() if isinstance(item, Detector))
    return list(dict.fromkeys(found))
