"""The `segviewer` command, and what becomes of errors."""

import difflib
import io
import os
import sys
from importlib import import_module
from typing import TextIO

import click

from segviewer.model.candidates import UndecidedSources
from segviewer.support.errors import InputError, os_reason
from segviewer.support.version import __version__

CHECK_FAILED, UNUSABLE, INTERRUPTED = 1, 2, 130

# A command's module is imported only when it runs, so that each starts quickly.
COMMANDS = {
    "open": "viewing",
    "demo": "viewing",
    "snapshot": "viewing",
    "score": "scores",
    "explain": "explain",
    "gate": "gate",
    "parity": "parity",
    "figure": "figure",
    "export": "bundles",
    "verify": "bundles",
    "init": "init",
    "replay": "replay",
    "scoreboard": "scoreboard",
    "pack": "packs",
    "merge": "packs",
    "cache": "upkeep",
    "doctor": "upkeep",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command | None = getattr(
            import_module(f"segviewer.cli.{COMMANDS[cmd_name]}"), f"{cmd_name}_command"
        )
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Anything that is not a command is a corpus to open."""
        first = args[0] if args else ""
        if first in COMMANDS or first in ("-h", "--help", "--version"):
            return super().parse_args(ctx, args)
        if first and not first.startswith("-") and not os.path.exists(first):
            close = difflib.get_close_matches(first, COMMANDS, n=1)
            remedy = f"Did you mean `segviewer {close[0]}`?" if close else "See `segviewer --help`."
            raise InputError(f"{first} is neither a command nor a file or folder.", remedy)
        return super().parse_args(ctx, ["open", *args])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="segviewer")
def app() -> None:
    """Is this segmentation model or mask refiner really better, and can you prove it?

    With no command it opens the window. CORPUS is a folder, a segviewer.toml, a pack or a
    bundle.
    """


def run() -> None:
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)
    sys.exit(exit_code(sys.argv[1:], owns_process=True))


def _prepared(stream: TextIO | None) -> TextIO:
    """A stream that takes any text. Under `pythonw`, or when one is closed, Python has none."""
    if stream is None:
        return open(os.devnull, "w", encoding="utf-8", errors="backslashreplace")
    if isinstance(stream, io.TextIOWrapper):
        # Files and pipes get UTF-8, like every file that segviewer writes, whatever the locale.
        encoding = stream.encoding if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")
    return stream


def exit_code(arguments: list[str], *, owns_process: bool = False) -> int:
    """Runs a command. It finds `owns_process` as its context's object."""
    try:
        return app.main(arguments, "segviewer", standalone_mode=False, obj=owns_process) or 0
    except InputError as error:
        _refuse(error.cause, error.remedy)
        if isinstance(error, UndecidedSources):
            from segviewer.cli.undecided import print_candidates

            print_candidates(error, arguments)
        return UNUSABLE
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "segviewer"
        return _refuse(error.format_message(), f"See `{command} --help`.")
    except (click.Abort, KeyboardInterrupt):
        click.echo("Stopped. Finished work is kept.", err=True)
        return INTERRUPTED
    except MemoryError:
        return _refuse(
            "There is not enough memory.", "Run it again with `--jobs 1`, which resumes."
        )
    except OSError as error:
        cause = f"{error.filename or 'A file'} cannot be used: {os_reason(error)}."
        return _refuse(cause, "Check the path, its permissions and the free space.")


def _refuse(cause: str, remedy: str) -> int:
    for line in (f"Error: {cause}", remedy):
        click.echo(" ".join(line.splitlines()), err=True)
    return UNUSABLE
