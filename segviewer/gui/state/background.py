"""Work off the GUI thread, with its outcome delivered back on it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal, Slot

from segviewer.gui.error_log import as_input_error
from segviewer.support.errors import Cancelled, InputError
from segviewer.support.progress import Progress

_REPORT_EVERY_S = 0.05
_Outcome = TypeVar("_Outcome")
ErrorHandler = Callable[[InputError], object]


class BackgroundJob:
    """One piece of work. Once cancelled it delivers nothing, so the newest request wins."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.status = title, 0, 0
        self.finished = False
        self.future: Future[None] | None = None
        self._cancelled = threading.Event()

    def wait(self) -> None:
        """Blocks until the work has ended. The GUI thread waits only on closing."""
        if self.future:
            self.future.result()

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    @property
    def running(self) -> bool:
        return not self.finished and not self.cancelled


class Background(QObject):
    """Each named lane runs its jobs one at a time, in order."""

    progressed = Signal()
    failed = Signal(object)
    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        self._jobs: list[BackgroundJob] = []
        self._closed = False
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def visible_jobs(self) -> list[BackgroundJob]:
        return [job for job in self._jobs if job.title and job.running]

    @property
    def idle(self) -> bool:
        return self._closed or not self._jobs

    def run(
        self,
        lane: str,
        work: Callable[[Progress], _Outcome],
        done: Callable[[_Outcome], object] | None = None,
        *,
        title: str = "",
        failed: ErrorHandler | None = None,
        replaces: BackgroundJob | None = None,
    ) -> BackgroundJob:
        """A job with a title gets a progress bar and can be cancelled by the user."""
        if replaces:
            replaces.cancel()
        job = BackgroundJob(title)
        if self._closed:
            job.cancel()
            return job
        self._jobs.append(job)
        if lane not in self._lanes:
            self._lanes[lane] = ThreadPoolExecutor(1, f"segviewer-{lane}")
        job.future = self._lanes[lane].submit(
            self._work, job, work, done, failed or self.failed.emit
        )
        if title:
            self.progressed.emit()
        return job

    def cancel_visible_jobs(self) -> None:
        for job in self.visible_jobs:
            job.cancel()
        self.progressed.emit()

    def finish(self, jobs: list[BackgroundJob]) -> None:
        """Waits for the jobs, and delivers their outcomes before it returns."""
        for job in jobs:
            job.wait()
        if jobs:
            QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)

    def _work(
        self,
        job: BackgroundJob,
        work: Callable[[Progress], _Outcome],
        done: Callable[[_Outcome], object] | None,
        failed: ErrorHandler,
    ) -> None:
        reported_at = 0.0

        def progress(activity: str, finished: int, total: int) -> None:
            nonlocal reported_at
            if job.cancelled:
                raise Cancelled
            job.status = activity, finished, total
            if job.title and time.monotonic() - reported_at > _REPORT_EVERY_S:
                reported_at = time.monotonic()
                self._arrived.emit(self.progressed.emit)

        notify: Callable[[], object] | None = None
        try:
            if not job.cancelled:
                outcome = work(progress)
                notify = partial(done, outcome) if done else None
        except Cancelled:
            pass
        except Exception as error:
            notify = partial(failed, as_input_error(error))
        self._arrived.emit(partial(self._on_finished, job, notify))

    @Slot(object)
    def _deliver(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _on_finished(self, job: BackgroundJob, notify: Callable[[], object] | None) -> None:
        job.finished = True
        self._jobs.remove(job)
        if notify and not job.cancelled:
            notify()
        if job.title:
            self.progressed.emit()

    def close(self, keeping: list[BackgroundJob]) -> None:
        """Stops all but `keeping`, and waits, so that drafts are removed and workers end."""
        self._closed = True
        for job in self._jobs:
            if job not in keeping:
                job.cancel()
        for lane in self._lanes.values():
            lane.shutdown()
