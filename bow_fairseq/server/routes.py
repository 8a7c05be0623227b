"""LibreTranslate's routes, and those of the page."""

import logging
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote

from babel import Locale
from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..errors import UserError
from ..formats.kinds import DRAFTERS
from ..formats.tmx import as_tmx
from ..translation.whole_documents import PLAIN_TEXT
from .batching import Busy
from .requests import LARGEST_UPLOAD, fields_of, require_own_origin, text_of
from .service import MOST_ALTERNATIVES, Service

MOST_CHARACTERS, MOST_TEXTS = 100_000, 2000  # in one request
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(service: Service, key: str | None) -> ASGIApp:
    app = Starlette()
    app.add_exception_handler(HTTPException, lambda _, error: _refusal(error))
    _add_translating(app, service, key)
    _add_the_rest(app, service, key)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            require_own_origin(Request(scope), key)
        except HTTPException as error:
            return await _refusal(error)(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, UserError):
        status, message = 400, str(error)
    elif isinstance(error, Busy):
        status, message = 429, "Slowdown: too much is waiting to be translated"
    else:  # its message, or a traceback's, might quote a user's text
        logging.getLogger(__name__).error("a request failed with %s", type(error).__name__)
        status, message = 500, f"Cannot answer: {getattr(error, 'strerror', type(error).__name__)}"
    return JSONResponse({"error": message}, status, {"Retry-After": "1"} if status == 429 else None)


def _route(app: Starlette, method: str, path: str) -> Any:
    """A handler takes the request, and returns a response or else what its JSON is to hold."""

    def add(handler: Any) -> None:
        async def answer(request: Request) -> Response:
            try:
                result = await handler(request)
            except Exception as error:
                return _refusal(error)
            return result if isinstance(result, Response) else JSONResponse(result)

        app.add_route(path, answer, [method])

    return add


def _add_translating(app: Starlette, service: Service, key: str | None) -> None:
    def require_direction(fields: dict[str, Any]) -> None:
        service.require_direction(
            *(text_of(fields.get(side, ""), side) for side in ("source", "target"))
        )

    def texts_of(given: object) -> list[str]:
        texts = [text_of(each, "q") for each in (given if isinstance(given, list) else [given])]
        if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_CHARACTERS:
            raise HTTPException(
                413,
                f"over {MOST_TEXTS:,} texts or {MOST_CHARACTERS:,} characters; send a file",
            )
        return texts

    @_route(app, "POST", "/translate")
    async def translate(request: Request) -> Any:
        fields = await fields_of(request, key)
        require_direction(fields)
        texts, kind, count = (
            texts_of(fields.get("q")),
            fields.get("format") or "text",
            str(fields.get("alternatives") or 0),
        )
        if kind not in ("text", "html") or count not in map(str, range(MOST_ALTERNATIVES + 1)):
            raise UserError(
                f"Invalid request: format is text or html, alternatives 0 to {MOST_ALTERNATIVES}"
            )
        versions = await service.translate(texts, kind == "html", int(count))
        answer: dict[str, list[Any]] = {"translatedText": [each[0] for each in versions]}
        if int(count):
            answer["alternatives"] = [each[1:] for each in versions]
        if fields.get("source") == "auto":
            answer["detectedLanguage"] = list(map(service.detect, texts))
        return (
            answer
            if isinstance(fields["q"], list)
            else {name: each[0] for name, each in answer.items()}
        )

    @_route(app, "POST", "/detect")
    async def detect(request: Request) -> Any:
        return [service.detect(" ".join(texts_of((await fields_of(request, key)).get("q"))))]

    @_route(app, "POST", "/review")
    async def review(request: Request) -> Any:
        text = "\n".join(texts_of((await fields_of(request, key)).get("q")))
        return {"sentences": await service.review(text)}

    @_route(app, "POST", "/translate_file")
    async def translate_file(request: Request) -> Any:
        fields = await fields_of(request, key, LARGEST_UPLOAD)
        require_direction(fields)
        if not isinstance(file := fields.get("file"), UploadFile) or not file.filename:
            raise UserError("Invalid request: missing file parameter")
        name = PureWindowsPath(file.filename).name
        token, more = await service.translate_file(name, await file.read(), "review" in fields)
        return {
            "translatedFileUrl": f"{request.base_url}download_file/{token}/{quote(name, '')}",
            **more,
        }

    @_route(app, "POST", "/suggest")
    async def suggest(request: Request) -> Any:
        fields = await fields_of(request, key)
        require_direction(fields)
        await service.correct(*(text_of(fields.get(name), name) for name in ("q", "s")))
        return {"success": True}


def _add_the_rest(app: Starlette, service: Service, key: str | None) -> None:
    source, target = service.languages
    names = Locale("en").languages
    described = [
        {"code": tag, "name": names.get(tag.partition("-")[0], tag)} for tag in (source, target)
    ]

    @_route(app, "GET", "/languages")
    async def languages(_: Request) -> Any:
        return [{**described[0], "targets": [target]}, {**described[1], "targets": []}]

    @_route(app, "GET", "/frontend/settings")
    async def settings(_: Request) -> Any:
        return {
            "apiKeys": bool(key), "keyRequired": bool(key), "charLimit": MOST_CHARACTERS,
            "frontendTimeout": 500, "suggestions": True, "filesTranslation": True,
            "supportedFilesFormat": [PLAIN_TEXT, *DRAFTERS],
            "language": dict(zip(("source", "target"), described, strict=True)),
        }  # fmt: skip

    @_route(app, "GET", "/download_file/{token}/{name}")
    async def download(request: Request) -> Any:
        if not (found := service.download(request.path_params["token"])):
            raise HTTPException(404, "this file is no longer kept; translate it again")
        return _attachment(found.content, found.name)

    @_route(app, "POST", "/corrections.tmx")
    async def corrections(request: Request) -> Any:
        await fields_of(request, key)
        return _attachment(
            as_tmx(dict(service.corrections.pairs), service.languages).encode(), "corrections.tmx"
        )

    async def page(request: Request) -> Any:
        name, kind = _PAGE[request.url.path]
        return Response((Path(__file__).parent / "page" / name).read_bytes(), 200, _HEADERS, kind)

    for path in _PAGE:
        _route(app, "GET", path)(page)


def _attachment(content: bytes, name: str) -> Response:
    """Never shown: a translated page would run as the service's own."""
    headers = {**_HEADERS, "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, '')}"}
    return Response(content, 200, headers, "application/octet-stream")
