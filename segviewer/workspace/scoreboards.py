"""Verifies bundles, and gathers them into a scoreboard."""

import os
from collections.abc import Sequence
from pathlib import Path

from segviewer.bundle.container import looks_like_bundle
from segviewer.bundle.verification import verify_bundle
from segviewer.engine.runner import Runner
from segviewer.scoreboard.contents import Scoreboard, gather
from segviewer.support.errors import InputError
from segviewer.support.progress import Progress, no_progress


class NotVerified(InputError):
    """A bundle that was read, and failed its checks."""


def build_scoreboard(
    paths: Sequence[Path],
    stages: Sequence[str] = (),
    runner: Runner | None = None,
    progress: Progress = no_progress,
) -> Scoreboard:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.", "Give a bundle's folder or zip file.")
        if not looks_like_bundle(path):
            raise InputError(f"{path} is not a bundle.", "Make one with `segviewer export`.")
    verified = []
    for path in paths:
        verification, bundle = verify_bundle(path, runner or Runner(), progress)
        if bundle is None or not verification.ok:
            raise NotVerified(
                f"{path} does not verify: {verification.failures[0]}.",
                "Run `segviewer verify` on it for the full list.",
            )
        verified.append((bundle, verification))
    return gather(verified, stages)


def require_outside(page: Path, bundles: Sequence[Path]) -> None:
    for bundle in bundles:
        if Path(os.path.realpath(page)).is_relative_to(os.path.realpath(bundle)):
            raise InputError(
                f"{page} lies in the bundle {bundle}, which would then no longer verify.",
                "Put the page elsewhere.",
            )
