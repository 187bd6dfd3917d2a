"""The HTTP API: the same checks, and the operator's controls, each under a key."""

import json
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from typing import Annotated, Any, Literal

import anyio
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from interlock_core import Blocked, Span
from interlock_core.model.errors import StoreError
from interlock_core.state.spans import current_span

from .. import __version__
from ..audit import AuditLog
from ..control.access import Caller, Keys, NotPermitted, UnknownKeyError
from ..control.anchors import Tampered
from ..control.modes import Mode
from ..memory import Memory
from ..recordings.json_stream import RepeatedKeyError, unambiguous
from ..runtime import installation
from . import service
from .metrics import Metrics
from .requests import Check, SpanSpec, explain
from .wire import MAX_BYTES, line_of

MAX_CHECKS_IN_PROGRESS = 256

_OPEN = ("/health", "/openapi.json")
_STATUSES: dict[type[Exception], int] = {
    NotPermitted: 403, LookupError: 404, Tampered: 409, ValueError: 422, Blocked: 503, StoreError: 503, OSError: 503,
}  # fmt: skip


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Remember(_Body):
    text: str
    origin: str | None = None
    parents: list[int] | None = None
    namespace: str | None = None
    source: str = ""
    metadata: dict[str, Any] | None = None
    ttl: float | None = None
    span: SpanSpec | None = None


class Recall(_Body):
    query: str
    namespace: str | None = None
    limit: int = 10
    span: SpanSpec | None = None


class Revise(_Body):
    text: str
    span: SpanSpec | None = None


class SetAuthority(_Body):
    authority: Literal["untrusted", "observed", "verified", "authoritative"]


class Answer(_Body):
    answer: Literal["approved", "trusted", "denied"]


class SetMode(_Body):
    mode: Mode
    reason: str = ""


class _UnambiguousRequest(Request):
    async def json(self) -> Any:
        try:
            return json.loads(await self.body(), object_pairs_hook=unambiguous)
        except RepeatedKeyError as error:
            raise HTTPException(400, str(error)) from None


class _Route(APIRoute):
    """Refuses a body that gives one key two values."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            return await handle(_UnambiguousRequest(request.scope, request.receive))

        return handler


async def _caller(request: Request) -> Caller:
    return request.state.caller  # type: ignore[no-any-return]


Who = Annotated[Caller, Depends(_caller)]
routes = APIRouter(prefix="/v1", dependencies=[Depends(HTTPBearer())], route_class=_Route)


@routes.post("/check")
async def check(body: Check, caller: Who, request: Request) -> Response:
    """Check a call, a result or a listing. The status is 200 whatever the verdict."""
    subject: Any = body.get("event") or body.get("listing")
    if subject and not caller.is_operator:
        _bind(caller, subject.get("principal"), subject.get("span"))
        subject["principal"] = caller.principal
    # With threads of their own, checks that wait for an approval cannot keep the approver out.
    reply = await anyio.to_thread.run_sync(service.answer, body, limiter=request.app.state.checks)
    return Response(line_of(reply), media_type="application/json")


def _bind(caller: Caller, principal: str | None, span: SpanSpec | None) -> None:
    while not caller.is_operator and (principal or span):
        if {principal, span.get("principal") if span else None} - {None, caller.principal}:
            raise NotPermitted(f"this key is for the principal {caller.principal} only")
        principal, span = None, span.get("parent") if span else None


@contextmanager
def _memory(request: Request, caller: Caller, spec: SpanSpec | None = None) -> Iterator[Memory]:
    if (memory := request.app.state.memory) is None:
        raise HTTPException(404, "this sidecar has no memory; start it with --memory FILE")
    _bind(caller, None, spec)
    # What the operator read in one request must not taint what they write in the next.
    entered = current_span.set(Span() if caller.is_operator and not spec else service.span_in(spec, caller.principal))
    try:
        yield memory.acting_for(caller)
    finally:
        current_span.reset(entered)


@routes.post("/memories", status_code=201)
def remember(body: Remember, caller: Who, request: Request) -> dict[str, Any]:
    """Store a record, or with `parents` derive one."""
    with _memory(request, caller, body.span) as memory:
        given: dict[str, Any] = {"metadata": body.metadata, "ttl": body.ttl}
        if body.parents is None:
            origin = body.origin or "agent"
            return memory.remember(body.text, origin, namespace=body.namespace, source=body.source, **given).as_data()
        if body.origin or body.namespace or body.source:
            raise ValueError("a derived record takes its origin and namespace from its parents")
        return memory.derive(body.text, body.parents, **given).as_data()


@routes.post("/memories/recall")
def recall(body: Recall, caller: Who, request: Request) -> list[dict[str, Any]]:
    with _memory(request, caller, body.span) as memory:
        return [record.as_data() for record in memory.recall(body.query, namespace=body.namespace, limit=body.limit)]


@routes.get("/memories/{id}")
def get_record(id: int, caller: Who, request: Request, span: str | None = None) -> dict[str, Any]:
    """`span` is the id of the conversation that reads it."""
    with _memory(request, caller, {"id": span} if span else None) as memory:
        return memory.get(id).as_data()


@routes.put("/memories/{id}")
def revise(id: int, body: Revise, caller: Who, request: Request) -> dict[str, Any]:
    with _memory(request, caller, body.span) as memory:
        return memory.revise(id, body.text).as_data()


@routes.delete("/memories/{id}", status_code=204)
def forget(id: int, caller: Who, request: Request) -> None:
    with _memory(request, caller) as memory:
        memory.forget(id)


@routes.post("/memories/{id}/quarantine")
def quarantine(id: int, caller: Who, request: Request) -> list[int]:
    """Hide a record and its descendants, whose ids are returned."""
    with _memory(request, caller) as memory:
        return [record.id for record in memory.quarantine(id)]


@routes.post("/memories/{id}/release")
def release(id: int, caller: Who, request: Request) -> dict[str, Any]:
    with _memory(request, caller) as memory:
        return memory.release(id).as_data()


@routes.post("/memories/{id}/authority")
def set_authority(id: int, body: SetAuthority, caller: Who, request: Request) -> dict[str, Any]:
    with _memory(request, caller) as memory:
        record = memory.set_authority(id, body.authority)
        return {"id": record.id, "authority": body.authority}


@routes.get("/approvals")
def list_asks(caller: Who) -> list[dict[str, Any]]:
    caller.require_operator("see the queue")
    return [asdict(ask) for ask in installation.installed.controls.queue.asks()]


@routes.post("/approvals/{id}")
def answer_ask(id: str, body: Answer, caller: Who) -> dict[str, Any]:
    ask = installation.installed.controls.queue.answer(id, body.answer, caller)
    _note("answer", ask=id, answer=body.answer)
    return asdict(ask)


@routes.get("/mode")
def get_mode() -> dict[str, str]:
    return installation.installed.controls.modes.current()._asdict()


@routes.put("/mode")
def set_mode(body: SetMode, caller: Who) -> dict[str, str]:
    caller.require_operator("change the mode")
    installation.installed.controls.modes.set(body.mode, body.reason)
    _note("mode", mode=body.mode)
    return get_mode()


@routes.get("/audit")
def read_audit(
    caller: Who, after: int = 0, limit: Annotated[int, Query(ge=1, le=10_000)] = 100
) -> list[dict[str, Any]]:
    return list(islice(_audit_for(caller).entries(after), limit))


@routes.get("/audit/verify")
def verify_audit(caller: Who) -> dict[str, int]:
    return {"entries": _audit_for(caller).verify()}


def _audit() -> AuditLog | None:
    installed = installation.installed
    return installed.audit if isinstance(installed.audit, AuditLog) else installed.controls.audit


def _audit_for(caller: Caller) -> AuditLog:
    caller.require_operator("read the audit log")
    if (log := _audit()) is None:
        raise HTTPException(404, "this sidecar keeps no audit log; start it with --audit FILE")
    return log


def _note(kind: str, **facts: Any) -> None:
    if (log := _audit()) is not None:
        log.append(kind, **facts)


def _gate(app: ASGIApp) -> ASGIApp:
    """Nothing is read from a caller with no key, and no more than the limit from one with a key."""

    async def gated(scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def limited() -> Message:
            nonlocal size
            size += len((message := await receive()).get("body", b""))
            if size > MAX_BYTES:
                raise HTTPException(413, f"a request may have at most {MAX_BYTES} bytes")
            return message

        if scope["type"] == "http" and scope["path"] not in _OPEN:
            scheme, _, key = (request := Request(scope)).headers.get("authorization", "").partition(" ")
            try:
                if scheme.lower() != "bearer":
                    raise UnknownKeyError
                request.state.caller = Keys(installation.installed.controls.keyring).caller(key)
            except UnknownKeyError:
                detail = {"detail": "send a valid key as `Authorization: Bearer KEY`"}
                return await JSONResponse(detail, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        return await app(scope, limited, send)

    return gated


def _reporting(status: int, cause: Callable[[Any], str] = str) -> Callable[[Request, Exception], Awaitable[Response]]:
    async def report(request: Request, error: Exception) -> Response:
        return Response(line_of({"detail": cause(error)}), status, media_type="application/json")

    return report


def application(memory: Memory | None = None) -> FastAPI:
    """The API for the installed policy. It has no documentation pages, which would load scripts from elsewhere."""
    app = FastAPI(title="Interlock", version=__version__, docs_url=None, redoc_url=None)
    app.state.memory, app.state.checks = memory, anyio.CapacityLimiter(MAX_CHECKS_IN_PROGRESS)
    app.include_router(routes)
    app.add_middleware(_gate)
    app.add_exception_handler(RequestValidationError, _reporting(422, explain))
    for error, status in _STATUSES.items():
        app.add_exception_handler(error, _reporting(status))
    metrics = Metrics()

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics", dependencies=[Depends(HTTPBearer())])
    def prometheus() -> Response:
        return Response(metrics.exposition(), media_type=metrics.content_type)

    return app
