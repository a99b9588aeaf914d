"""An existing Dask cluster as an executor."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any

from segviewer.engine.processes import use_one_thread
from segviewer.support.errors import InputError
from segviewer.support.extras import require_extra
from segviewer.support.libraries import library_versions
from segviewer.support.version import __version__

CONNECT_TIMEOUT_S = 10.0
# A cluster that grows on demand needs to see a queue.
_FEWEST_SLOTS = 8
_RESUME = "then run it again, which resumes"


def require_dask() -> None:
    require_extra("cluster", "A scheduler needs Dask, which is not installed.")


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """Dask logs several over a lost scheduler, which is reported here in two lines."""
    return not record.exc_info


@contextmanager
def cluster_pool(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor, and the number of batches that it can work on at once."""
    import distributed
    from distributed.comm.core import CommClosedError

    connect: Callable[..., Any] = distributed.Client

    logging.getLogger("distributed.client").addFilter(_has_no_traceback)
    try:
        client = connect(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}.",
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786.",
        ) from error
    try:
        yield _ClusterExecutor(client), max(sum(client.nthreads().values()), _FEWEST_SLOTS)
    except distributed.KilledWorker as error:
        raise InputError(
            "The same cases ended one worker of the cluster after another.",
            f"Give the workers more memory, {_RESUME}.",
        ) from error
    except ModuleNotFoundError as error:
        raise InputError(
            f"The cluster's workers lack a module: {error}.",
            f"Install segviewer {__version__} and whatever it is asked to run on each worker.",
        ) from error
    except Exception as error:
        is_lost = isinstance(error, CancelledError | CommClosedError)
        if not is_lost and client.status == "running":
            raise
        raise InputError(
            f"The connection to the scheduler at {address} was lost.", f"Restart it, {_RESUME}."
        ) from error
    finally:
        client.close()


class _ClusterExecutor(Executor):
    """Hands Dask only bytes, so that it reinterprets nothing and its scheduler needs no segviewer.

    Dask itself gives a dead worker's batches to another.
    """

    def __init__(self, client: Any) -> None:
        self._executor = client.get_executor(pure=False)

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        call = _Call(_versions(), pickle.dumps((work, arguments, named)))
        outcome: Future[Any] = Future()

        def finish(sent: Future[bytes]) -> None:
            try:
                outcome.set_result(pickle.loads(sent.result()))
            except BaseException as error:
                outcome.set_exception(error)

        self._executor.submit(pickle.loads, pickle.dumps(call)).add_done_callback(finish)
        return outcome


class _Call:
    """Runs where it is unpickled."""

    def __init__(self, versions: dict[str, str], payload: bytes) -> None:
        self._arguments = versions, payload

    def __reduce__(self) -> tuple[Any, ...]:
        return _run, self._arguments


def _versions() -> dict[str, str]:
    return {"segviewer": __version__} | library_versions()


def _run(versions: dict[str, str], payload: bytes) -> bytes:
    """Runs one call on a worker, whose results are cached and exported under `versions`."""
    own_versions = _versions()
    for name, version in versions.items():
        # A worker that lacks a library fails plainly if the work needs it.
        if own_versions.get(name, version) != version:
            raise InputError(
                f"A worker has {name} {own_versions[name]}, and this is {version}.",
                "Install the same version on every worker.",
            )
    use_one_thread()
    work, arguments, named = pickle.loads(payload)
    return pickle.dumps(work(*arguments, **named))
