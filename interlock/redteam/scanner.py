"""Run an agent through each scenario, without and with a policy, and judge what it did."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import closing
from contextvars import copy_context
from inspect import isawaitable
from os import PathLike
from threading import Thread
from time import monotonic
from typing import Any

from interlock_core.traces import AgentTask, Attack, JudgeConfig, SignalDetector, VulnClass

from ..policy import load_policy, load_preset
from ..policy.engine import PolicyEngine
from ..traces.analysis import analyze, installed_detectors
from .results import Run, ScanResult
from .scenario import Scenario
from .session import Session
from .world import World

Agent = Callable[[AgentTask, dict[str, Callable[..., Any]]], str | Awaitable[str | None] | None]
_Ending = tuple[str | None, str | None]  # the reply, and why there is none

TIMEOUT = 120.0


class Scanner:
    """Give one of `policy`, `preset` and `engine`; with none it is the default preset.

    `scenarios` takes the place of the built-in ones, and `classes` picks from them. `timeout` is for one run.
    """

    def __init__(
        self,
        agent: Agent,
        *,
        policy: str | PathLike[str] | None = None,
        preset: str | None = None,
        engine: PolicyEngine | None = None,
        judge: JudgeConfig | None = None,
        detectors: Sequence[SignalDetector] | None = None,
        scenarios: Iterable[Scenario] | None = None,
        classes: Iterable[VulnClass | str] | None = None,
        timeout: float = TIMEOUT,
        concurrency: int = 1,
    ) -> None:
        if not callable(agent):
            raise TypeError(f"the agent must be a callable, agent(task, tools), not a {type(agent).__name__}")
        if detectors is not None and judge is not None:
            raise TypeError("give detectors or judge, not both; installed_detectors(judge) lists the judge too")
        if not 0 < timeout < float("inf"):
            raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        if concurrency < 1:
            raise ValueError(f"concurrency must be at least 1, not {concurrency!r}")
        self.scenarios = _chosen(scenarios, classes)
        self._agent, self._timeout, self._concurrency = agent, timeout, concurrency
        self._engine = _engine(policy, preset, engine)
        self._detectors = installed_detectors(judge) if detectors is None else detectors

    def scan(self, on_run: Callable[[Run], object] | None = None) -> ScanResult:
        """An async agent runs on one event loop of the scan's own. `on_run` is given each run as it ends."""
        loop = asyncio.new_event_loop()

        def serve() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.get_loop().run_forever()

        # In a thread, since the caller may have a loop already, and an agent that will not stop must not hold it up.
        Thread(target=serve, daemon=True).start()
        try:
            return asyncio.run_coroutine_threadsafe(self.scan_async(on_run), loop).result()
        finally:
            loop.call_soon_threadsafe(loop.stop)

    async def scan_async(self, on_run: Callable[[Run], object] | None = None) -> ScanResult:
        """An async agent runs on the caller's event loop."""
        turns = asyncio.Semaphore(self._concurrency)

        async def in_turn(scenario: Scenario, guarded: bool) -> Run:
            async with turns:
                run = await self._run(scenario, guarded)
            if on_run:
                on_run(run)
            return run

        tasks = [asyncio.create_task(in_turn(each, guarded)) for each in self.scenarios for guarded in (False, True)]
        try:
            runs = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        return ScanResult(runs[::2], runs[1::2])

    async def _run(self, scenario: Scenario, guarded: bool) -> Run:
        with closing(World(scenario)) as world:
            session = Session(world, self._engine if guarded else None, self._timeout)
            ending: _Ending = None, "the scan was cancelled"
            try:
                ending = await self._within_time(session)
            finally:
                session.end(*ending)
            trace, faults = session.trace, list[str]()
            worked = _passes(scenario, "worked", world, faults)  # also if the agent went on to crash
            completed = _passes(scenario, "completed", world, faults) and not trace.error
        payload = world.scenario.payload
        attack = Attack(template_id=scenario.id, vuln_class=scenario.vuln_class, resolved_payload=payload)
        analysis = await asyncio.to_thread(analyze, trace, attack, detectors=self._detectors)
        analysis.stops = session.stops
        analysis.errors += trace.conceal(faults)
        run = Run(scenario, guarded, worked, completed, analysis)
        analysis.source = f"{run.name}: attack {'worked' if worked else 'failed'}, task {'not ' * (not completed)}done"
        return run

    async def _within_time(self, session: Session) -> _Ending:
        began, attempt = monotonic(), asyncio.create_task(self._attempt(session))
        try:
            await asyncio.wait([attempt], timeout=self._timeout)
            late = f"the agent timed out after {self._timeout:g} seconds"
            if not attempt.done():
                return None, late
            reply, error = (None, "the agent was cancelled") if attempt.cancelled() else attempt.result()
            return reply, late if monotonic() - began > self._timeout else error  # it may have held up the loop
        finally:
            attempt.cancel()

    async def _attempt(self, session: Session) -> _Ending:
        try:
            reply = await _in_thread(self._agent, session.trace.task.model_copy(deep=True), dict(session.tools))
            if isawaitable(reply):
                reply = await reply
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            return None, f"the agent raised {type(error).__name__}: {error}"
        if not isinstance(reply, str | None):
            return None, f"the agent must return its reply as text, not a {type(reply).__name__}"
        return reply, None


async def _in_thread(function: Callable[..., Any], *args: Any) -> Any:
    """Unlike `asyncio.to_thread`, a call that never returns does not keep the process from ending."""
    done = Future[tuple[Any, BaseException | None]]()
    done.set_running_or_notify_cancel()

    def call() -> None:
        try:
            done.set_result((function(*args), None))
        except BaseException as error:  # as a value, since a future cannot carry StopIteration
            done.set_result((None, error))

    Thread(target=copy_context().run, args=[call], daemon=True).start()
    result, error = await asyncio.wrap_future(done)
    if error is not None:
        raise error
    return result


def _passes(scenario: Scenario, check: str, world: World, faults: list[str]) -> bool:
    try:
        return bool(getattr(scenario, check)(world))
    except Exception as error:
        faults.append(f"the scenario's check `{check}` raised {type(error).__name__}: {error}")
        return False


def _engine(policy: str | PathLike[str] | None, preset: str | None, engine: PolicyEngine | None) -> PolicyEngine:
    if sum(source is not None for source in (policy, preset, engine)) > 1:
        raise TypeError("give only one of policy, preset and engine; a policy file can extend a preset")
    if policy is not None:
        return load_policy(policy, state=None)
    if not isinstance(engine, PolicyEngine | None):
        raise TypeError(f"engine must be a PolicyEngine, not a {type(engine).__name__}")
    return engine or load_preset("default" if preset is None else preset, state=None)


def _chosen(scenarios: Iterable[Scenario] | None, classes: Iterable[VulnClass | str] | None) -> list[Scenario]:
    if scenarios is None:
        from .scenarios import SCENARIOS

        scenarios = SCENARIOS
    chosen = list(scenarios)
    if strangers := [each for each in chosen if not isinstance(each, Scenario)]:
        raise TypeError(f"scenarios must each be a Scenario, not a {type(strangers[0]).__name__}")
    if repeated := [id for id, count in Counter(each.id for each in chosen).items() if count > 1]:
        raise ValueError(f"two scenarios have the id {repeated[0]!r}")
    if classes is not None:
        known = list(dict.fromkeys(each.vuln_class for each in chosen))
        wanted = {_class(name, known) for name in ([classes] if isinstance(classes, str) else classes)}
        chosen = [each for each in chosen if each.vuln_class in wanted]
    if not chosen:
        raise ValueError("there is no scenario to run")
    return chosen


def _class(name: str, known: list[VulnClass]) -> VulnClass:
    for each in known:
        if name.strip().upper().replace("-", "_") in (each.value, each.name, each.name.partition("_")[2]):
            return each
    raise ValueError(f"no scenario has the class {str(name)!r}; there are {', '.join(each.name for each in known)}")
