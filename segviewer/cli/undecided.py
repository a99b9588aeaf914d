"""What the terminal shows when the user must name the sources."""

import os
from collections.abc import Sequence
from pathlib import Path

from segviewer.cli.output import say
from segviewer.model.candidates import Suggestion, UndecidedSources, command_line

_WITHOUT_THRESHOLD = ("init", "merge", "verify")


def print_candidates(error: UndecidedSources, arguments: Sequence[str]) -> None:
    """Lists the candidates, then the user's own command with each guess at their roles."""
    if error.candidates:
        say(err=True)
    for line in error.listing():
        say(line, err=True)
    given = {argument.partition("=")[0] for argument in arguments}
    if "--no-reference" in given:
        return
    suggestions = error.suggestions[:1] if "--reference" in given else error.suggestions
    commands = []
    for suggestion in suggestions:
        if options := _options(suggestion, error.root, arguments[0], given):
            commands.append(command_line(["segviewer", *arguments, *options]))
    if commands:
        which = "this command" if len(commands) == 1 else "one of these commands"
        say(err=True)
        say(f"The roles are a guess. If they are right, run {which}:", err=True)
        for command in commands:
            say(f"  {command}", err=True)


def _options(suggestion: Suggestion, root: Path, command: str, given: set[str]) -> list[str]:
    """The words to add to a command, leaving alone whatever the user has already named."""
    current = Path(os.getcwd())
    folder = root.relative_to(current) if root.is_relative_to(current) else root
    options = suggestion.options(str(folder))
    if command not in _WITHOUT_THRESHOLD and "--stage" not in given:
        options += [["--threshold", stage, "0.5"] for stage in suggestion.soft_stages]
    return [word for option in options if option[0] not in given for word in option]
