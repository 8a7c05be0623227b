"""Who may ask, how much, and in which forms."""

import hmac
import ipaddress
import json
from collections.abc import AsyncIterator, Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from ..text.invisible import require_text

LARGEST_BODY, LARGEST_UPLOAD = 2**20, 2**24  # bytes
_MOST_FIELDS = 10_000


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def require_own_origin(request: Request, key: str | None) -> None:
    """Browsers name another site's page, and keep its host's name even if that now leads here."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        named, foreign = (
            urlsplit(f"//{host}").hostname or "",
            origin and urlsplit(origin).netloc != host,
        )
    except ValueError:
        raise HTTPException(400, "the Host or Origin header is no address") from None
    if not key and not is_loopback(named):
        raise HTTPException(403, "this service answers only to a loopback address's own name")
    if foreign or (
        request.url.path != "/"
        and request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    ):
        raise HTTPException(403, "pages of another origin may not use this service")


async def fields_of(request: Request, key: str | None, most: int = LARGEST_BODY) -> dict[str, Any]:
    """From JSON or a form, if they have the key."""
    fields = {**request.query_params, **await _body(request, most)}
    if key and not hmac.compare_digest(
        str(fields.get("api_key")).encode(errors="replace"), key.encode()
    ):
        raise HTTPException(403, "Invalid API key")
    return fields


async def _body(request: Request, most: int) -> Mapping[str, Any]:
    too_large = HTTPException(413, f"a request may have {most >> 20} MiB at most")
    if int(request.headers.get("content-length") or 0) > most:
        raise too_large

    async def chunks() -> AsyncIterator[bytes]:
        size = 0
        async for chunk in request.stream():
            if (size := size + len(chunk)) > most:
                raise too_large
            yield chunk

    kind = request.headers.get("content-type", "").lower()
    try:
        if kind.startswith("multipart/"):
            parser = MultiPartParser(request.headers, chunks(), max_files=1)  # type: ignore[arg-type]
            parser.spool_max_size = most  # a user's file stays off the disk
            return await parser.parse()
        content = b"".join([chunk async for chunk in chunks()])
        if "json" in kind:
            return {**json.loads(content)}
        fields = parse_qs(content.decode(), True, errors="strict", max_num_fields=_MOST_FIELDS)
    except (ValueError, TypeError, RecursionError, MultiPartException):
        raise HTTPException(
            400, "Invalid request: expected a JSON object or a form, in UTF-8"
        ) from None
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def text_of(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise HTTPException(400, f"Invalid request: missing {name} parameter, or it is no text")
    require_text(value, name)
    return value
