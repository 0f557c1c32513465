"""The `neighbor-tagger` command: runs a subcommand, and turns its errors into one line."""

import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from .arguments import build_parser
from .terminal import printable

_MODULES = {
    "bulk": "bulk_command",
    "demo": "demo",
    "induce": "induce_command",
    "serve": "serve_command",
    "tag": "tag_command",
    "evaluate": "inspect_commands",
    "audit": "inspect_commands",
    "info": "inspect_commands",
    "export": "inspect_commands",
}


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes no file names that follow an option, as in `tag MODEL --explain FILE`.
    if rest and hasattr(arguments, "files") and not any(name.startswith("-") and name != "-" for name in rest):
        arguments.files += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    def run() -> None:
        module = import_module(f".{_MODULES.get(arguments.command, 'edit_commands')}", __package__)
        getattr(module, f"run_{arguments.command}")(arguments)

    return reporting(run)


def reporting(work: Callable[[], None]) -> int:
    """Do `work` with the package's messages on standard error, and return an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that lacks a character
    logger, handler = logging.getLogger("neighbor_tagger"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        work()
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
    return 0
