"""Per-scene work on local processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from joblib import Parallel, delayed, parallel_config

from luxpano.core.errors import InputError, needs_extra
from luxpano.core.progress import track

SCENES_PER_ROUND = 64


@contextmanager
def workers(jobs: int, scheduler: str | None = None) -> Iterator[None]:
    """Choose where `map_scenes` runs inside this block. Outside any such block it runs in this process."""
    if scheduler is None:
        with parallel_config(backend="loky", n_jobs=jobs, max_nbytes=None):
            yield
        return
    with needs_extra("cluster"):
        from distributed import Client
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{scheduler}: no Dask scheduler answers; start one, or set compute.scheduler to null"
        ) from error
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield


def map_scenes[Item, Result](
    function: Callable[[Item], Result], scenes: Sequence[Item], description: str
) -> Iterator[Result]:
    """Yield results in order. Work goes out in rounds, so results never pile up ahead of a slow consumer."""

    def results() -> Iterator[Result]:
        with Parallel(return_as="generator") as parallel:
            size = max(SCENES_PER_ROUND, 4 * parallel._effective_n_jobs())
            for start in range(0, len(scenes), size):
                yield from parallel(delayed(function)(scene) for scene in scenes[start : start + size])

    return track(results(), description, len(scenes))
