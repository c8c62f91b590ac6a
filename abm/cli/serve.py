"""`abm serve`: the live page, for this machine only."""

import argparse
import contextlib
import os
import socket
import threading
import webbrowser

from abm.cli.common import add_plugin
from abm.errors import InputError
from abm.parameters import Parameter
from abm.plugins import load_plugins

_PORT = Parameter(name="--port", kind=int, low=0, high=65535)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", default="8765", help="8765 unless given; 0 takes any free one")
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")
    add_plugin(parser)


def run(args: argparse.Namespace) -> int:
    port = _PORT.check(args.port)
    load_plugins(args.plugin)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        # Not `os.strerror`, which does not know the numbers of Windows' socket errors.
        cause = str(error.strerror).partition(" (while attempting")[0]
        raise InputError(f"cannot use port {port}: {cause}; choose another with --port") from None
    with listener, contextlib.suppress(KeyboardInterrupt):  # Ctrl-C is how a server ends
        _serve(listener, open_browser=not args.no_open)
    return 0


def _serve(listener: socket.socket, open_browser: bool) -> None:
    import uvicorn

    from abm.app import configure_server

    configure_server()
    os.environ["SOLARA_APP"] = "abm.app.solara_page"
    config = uvicorn.Config(
        "solara.server.starlette:app",
        log_level="error",
        ws_per_message_deflate=False,  # packing a frame would take longer than sending it
        timeout_graceful_shutdown=1,
    )
    # Without this, each small message waits for the acknowledgement of the one before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://localhost:{listener.getsockname()[1]}"
    print(f"The page is at {url}. Press Ctrl-C to stop.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    uvicorn.Server(config).run([listener])


def load_plugin_options(argv: list[str]) -> None:
    """Load each `--plugin` among the arguments of `solara run`, which passes on those after --."""
    parser = argparse.ArgumentParser(prog="solara run server.py --")
    add_plugin(parser)
    load_plugins(parser.parse_args(argv[argv.index("--") + 1 :] if "--" in argv else []).plugin)
