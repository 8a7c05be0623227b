"""`bow-fairseq serve`."""

import os
import socket
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from ..errors import UserError
from ..files.writing import draft_of, locked
from ..storage.headers import require_not_stored
from .files import say
from .translate import translator_for

KEY_VARIABLE = "BOW_FAIRSEQ_API_KEY"
_MOST_CONNECTIONS = 1024


def run(args: Namespace) -> None:
    if not all(map(find_spec, ("starlette", "uvicorn", "python_multipart"))):
        raise UserError('serving needs the extra `serve`: pip install ".[serve]", in a checkout')
    import uvicorn

    from ..server.corrections import Corrections
    from ..server.requests import is_loopback
    from ..server.routes import application
    from ..server.service import Service

    key = args.api_key or os.environ.get(KEY_VARIABLE)
    if not (key or is_loopback(args.host)):
        raise UserError(
            f"others can reach {args.host!r}, so give a key in {KEY_VARIABLE} or --api-key"
        )
    path = args.corrections or Path(f"{args.model.resolve()}.corrections.jsonl")
    require_not_stored(path)
    translator = translator_for(args, outputs=[path])
    family = socket.AF_INET6 if ":" in args.host else socket.AF_INET
    with (
        locked(Path(f"{draft_of(path)}.lock"), f"another service keeps its corrections in {path}"),
        socket.create_server(
            (args.host, args.port), family=family, backlog=_MOST_CONNECTIONS
        ) as listener,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or an answer waits 40 ms
        app = application(Service(translator, Corrections(path)), key)
        host = f"[{args.host}]" if ":" in args.host else args.host
        say(f"Serving at http://{host}:{listener.getsockname()[1]}/ with corrections in {path}")
        # An access log would hold addresses, and those may hold text.
        config = uvicorn.Config(
            app, access_log=False, log_level="error", lifespan="off", ws="none",
            limit_concurrency=_MOST_CONNECTIONS, timeout_graceful_shutdown=5,
        )  # fmt: skip
        uvicorn.Server(config).run([listener])
