"""The server's routes. docs/serving.md describes them."""

import asyncio
import json
import queue
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import filelock
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException as AnyHTTPException

from ...display_neighbor_tagger import Colours
from ...formats.files import parse_json
from ...handler import Call
from ...modeling_neighbor_tagger import BertForNeighborTokenCopy
from . import review
from .edits import History, find_examples
from .guard import HEADERS, check_caller, read_body
from .worker import Work, Worker

PAGE = Path(__file__).with_name("page")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_LOCK_SECONDS = 120  # that an edit waits for another program's
_RETRY = {"Retry-After": "1"}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Addition(_Body):
    examples: list[Any] = Field(min_length=1)
    checked_labels: list[str] | None = None


class Rule(_Body):
    label: str
    terms: list[str] = []
    pattern: str = ""


class Reviewed(_Body):
    text: str
    by_line: bool = True
    least_certain_first: bool = False
    rules: list[Rule] = Field([], max_length=100)


class Sentences(_Body):
    texts: list[str]


Body = TypeVar("Body", bound=_Body)


def _json(value: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(json.dumps(value), status, {**HEADERS, **(headers or {})}, "application/json")


async def _refusal(_: Request, error: Any) -> Response:
    """Every error as {"error": its cause}."""
    if isinstance(error, AnyHTTPException):
        return _json({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ValidationError | RequestValidationError):
        first = error.errors()[0]
        return _json({"error": f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}."}, 400)
    return _json({"error": str(error)}, 400 if isinstance(error, ValueError) else 500)


class _Routes:
    def __init__(self, worker: Worker, name: str, max_bytes: int) -> None:
        self.worker, self.name, self.max_bytes = worker, name, max_bytes
        self.history, self.colours = History(), Colours()

    async def _data(self, request: Request) -> Any:
        try:
            return parse_json((await read_body(request, self.max_bytes)).decode("utf-8-sig"), "The request")
        except UnicodeError:
            raise ValueError("The request is not UTF-8 text.") from None

    async def _body(self, request: Request, kind: type[Body]) -> Body:
        return kind.model_validate(await self._data(request))

    async def _run(self, work: Call | Work) -> Any:
        try:
            return await asyncio.wrap_future(self.worker.submit(work))
        except queue.Full:
            raise HTTPException(429, "Too many requests are waiting. Try again shortly.", _RETRY) from None

    async def _edit(self, edit: Work) -> Response:
        """Tagging goes on while this waits for the folder."""
        deadline = time.monotonic() + _LOCK_SECONDS
        while time.monotonic() < deadline:
            try:
                return _json(await self._run(self.worker.saved(edit)))
            except filelock.Timeout:
                await asyncio.sleep(0.05)
        raise HTTPException(429, "Another program is editing the model. Try again when it is done.", _RETRY)

    async def tag(self, request: Request) -> Response:
        return _json(await self._run(self.worker.handler.parse(await self._data(request))))

    async def info(self) -> Response:
        def describe(model: BertForNeighborTokenCopy) -> dict[str, Any]:
            memory = model._snapshot.memory
            counts = sorted(memory.counts("spans").items())
            return {
                "name": self.name,
                "examples": len(memory),
                "plain": memory.plain,
                "labels": [{"label": label, "spans": count, "hue": self.colours[label]} for label, count in counts],
            }

        return _json(await self._run(describe))

    async def examples(
        self,
        search: str = "",
        label: str = "",
        offset: int = Query(0, ge=0, le=10**9),
        limit: int = Query(50, ge=1, le=1000),
    ) -> Response:
        return _json(await self._run(partial(find_examples, search=search, label=label, offset=offset, limit=limit)))

    async def add(self, request: Request) -> Response:
        body = await self._body(request, Addition)
        return await self._edit(lambda model: self.history.add(model, body.examples, body.checked_labels))

    async def remove(self, id: str) -> Response:
        return await self._edit(lambda model: self.history.remove(model, id))

    async def undo(self, edit: str) -> Response:
        return await self._edit(lambda model: self.history.undo(model, edit))

    async def adapt(self) -> Response:
        def work(model: BertForNeighborTokenCopy) -> dict[str, bool]:
            model.adapt(progress=False)
            return {"adapted": model.is_adapted}

        return await self._edit(work)

    async def audit(self, limit: int = Query(20, ge=1, le=1000)) -> Response:
        return _json(await self._run(lambda model: [asdict(finding) for finding in model.audit(limit)]))

    async def review_file(self, request: Request, name: str = "") -> Response:
        content = await read_body(request, self.max_bytes)
        return _json({"texts": await run_in_threadpool(review.file_texts, name, content)})

    async def review_text(self, request: Request) -> Response:
        body = await self._body(request, Reviewed)
        memory = await self._run(lambda model: model._snapshot.splitter)
        texts = await run_in_threadpool(review.split_sentences, body.text, body.by_line, memory)
        counts = {"sentences": len(texts)}

        def suggest() -> list[review.Card]:
            return review.suggested_cards(texts, [review.compile_rule(**rule.model_dump()) for rule in body.rules])

        if body.rules:
            texts = await self._run(partial(review.new_sentences, texts=texts))
            return _json({**counts, "cards": await run_in_threadpool(suggest), "waiting": []})
        if body.least_certain_first:
            texts = await self._run(partial(review.least_certain, texts=texts))
        cards = await self._run(partial(review.tagged_cards, texts=texts[: review.SHOWN]))
        return _json({**counts, "cards": cards, "waiting": texts[review.SHOWN :]})

    async def review_sentences(self, request: Request) -> Response:
        texts = (await self._body(request, Sentences)).texts
        return _json({"cards": await self._run(partial(review.tagged_cards, texts=texts))})


def _file(path: Path) -> Callable[[], Any]:
    content = path.read_bytes()

    async def send() -> Response:
        return Response(content, headers=HEADERS, media_type=_MEDIA_TYPES[path.suffix])

    return send


def create_app(worker: Worker, name: str, token: str | None, max_bytes: int) -> FastAPI:
    """The page's files and the health route hold nothing of the memory, and are open to all."""

    async def guard(request: Request) -> None:
        check_caller(request, token)

    async def health() -> Response:
        return _json({"status": "ok"})

    routes, guarded = _Routes(worker, name, max_bytes), APIRouter(dependencies=[Depends(guard)])
    table: list[tuple[str, str, Callable[..., Any]]] = [
        ("POST", "/", routes.tag),
        ("GET", "/info", routes.info),
        ("GET", "/examples", routes.examples),
        ("POST", "/examples", routes.add),
        ("DELETE", "/examples/{id}", routes.remove),
        ("POST", "/undo/{edit}", routes.undo),
        ("POST", "/adapt", routes.adapt),
        ("GET", "/audit", routes.audit),
        ("POST", "/review/file", routes.review_file),
        ("POST", "/review/text", routes.review_text),
        ("POST", "/review/sentences", routes.review_sentences),
    ]
    for method, route, answer in table:
        guarded.add_api_route(route, answer, methods=[method])
    app = FastAPI(openapi_url=None)  # FastAPI's own documentation page would fetch scripts from outside
    app.include_router(guarded)
    app.add_api_route("/health", health)
    for path in PAGE.iterdir():
        if path.suffix in _MEDIA_TYPES:
            app.add_api_route("/" if path.name == "index.html" else f"/{path.name}", _file(path))
    for kind in (AnyHTTPException, RequestValidationError, ValueError, OSError):
        app.add_exception_handler(kind, _refusal)
    return app
