"""`neighbor-tagger serve`: opens the model and the port."""

import ipaddress
import logging
import os
import socket
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..values_neighbor_tagger import check_number, optional_module
from .edit_commands import check_new_folder
from .loading import new_model, open_model

logger = logging.getLogger("neighbor_tagger")

TOKEN_VARIABLE = "NEIGHBOR_TAGGER_TOKEN"
_SHORTEST_TOKEN = 16


def _listen(host: str, port: int, token: str | None) -> socket.socket:
    check_number("--port", port, 0, 65535, whole=True)
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not token and not ipaddress.ip_address(address[0]).is_loopback:
            raise ValueError(f"Other machines can reach {host}, so it needs a token. Put one in {TOKEN_VARIABLE}.")
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {error.strerror}. See --host and --port.") from None
    # asyncio turns off the delay of small packets only for a socket that names its protocol.
    return socket.socket(family, kind, protocol, listener.detach())


def run_serve(arguments: Namespace) -> None:
    token = (os.environ.get(TOKEN_VARIABLE) if arguments.token is None else arguments.token) or None
    if token and (len(token) < _SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token)):
        raise ValueError(f"A token has at least {_SHORTEST_TOKEN} ASCII characters, and no space.")
    if arguments.encoder and not arguments.new:
        raise ValueError("--encoder goes with --new. To move a model to another encoder, use adapt --encoder.")
    for name in ("max_bytes", "max_queue"):
        check_number("--" + name.replace("_", "-"), getattr(arguments, name), 1, whole=True)
    uvicorn, _ = (optional_module(name, "serve") for name in ("uvicorn", "fastapi"))
    from .server.routes import create_app
    from .server.worker import Worker

    with _listen(arguments.host, arguments.port, token) as listener:
        if arguments.new:
            check_new_folder(arguments.model, "Serve it without --new.")
            with ThreadPoolExecutor(1) as pool:  # whose OpenMP workers end with it; see `Worker`
                pool.submit(lambda: new_model(arguments).save_pretrained(arguments.model)).result()
        folder = Path(arguments.model).resolve() if os.path.isdir(arguments.model) else None
        worker = Worker(lambda: open_model(arguments), folder, arguments.max_queue)
        app = create_app(worker, Path(arguments.model).resolve().name, token, arguments.max_bytes)
        host, port = listener.getsockname()[:2]
        logger.info("Serving %s at http://%s:%d", arguments.model, f"[{host}]" if ":" in host else host, port)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none")).run([listener])
