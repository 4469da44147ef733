"""The one way to work through many inputs: a bad one is named, the rest are done, and finished work is skipped."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from luxpano.core.errors import InputError, LuxpanoWarning, WriteError, plain_message, warn
from luxpano.core.outputs import Output
from luxpano.core.progress import track


@dataclass(frozen=True)
class Batch[Item, Result]:
    done: list[tuple[Item, Result]]
    failed: list[tuple[Item, str]]  # each with a line that names the file, the cause and the remedy

    @property
    def failures(self) -> list[str]:
        return [message for _, message in self.failed]


def run_batch[Item, Result](
    items: Sequence[Item],
    work: Callable[[Item], Result],
    description: str,
    mapper: Callable[..., Iterator] = lambda work, items, description: map(work, track(items, description)),
) -> Batch[Item, Result]:
    """`mapper` may be `parallel.map_scenes`."""
    outcomes = list(zip(items, mapper(partial(_attempt, work), items, description), strict=True))
    return Batch(
        [(item, result) for item, result in outcomes if not isinstance(result, InputError)],
        [(item, str(result)) for item, result in outcomes if isinstance(result, InputError)],
    )


def write_batch[Item](
    items: Sequence[Item], claim: Callable[[Item], Output], work: Callable[[Item, Output], object], description: str
) -> Batch[Item, Output]:
    """As `run_batch`, for work that writes one output for each item."""

    def write(item: Item) -> Output:
        if not (output := claim(item)).is_finished:
            work(item, output)
        return output

    batch = run_batch(items, write, description)
    if skipped := sum(output.is_finished for _, output in batch.done):
        print(f"{description}: {skipped} of {len(items)} were done already; --force does them again", file=sys.stderr)
    return batch


@contextmanager
def grouped_warnings() -> Iterator[None]:
    """Warnings that differ only in the file that they start with are given once, when the block ends."""
    files_by_text: dict[str, list[str]] = {}
    try:
        with warnings.catch_warnings(record=True, action="always", category=LuxpanoWarning) as caught:
            yield
    finally:
        for each in caught:
            file, colon, text = str(each.message).partition(": ")
            if each.category is LuxpanoWarning and colon:
                files_by_text.setdefault(text, []).append(file)
            else:
                warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
        for text, (first, *others) in files_by_text.items():
            warn(first + f" and {len(others)} more" * bool(others) + f": {text}")


def _attempt[Item, Result](work: Callable[[Item], Result], item: Item) -> Result | InputError:
    try:
        return work(item)
    except WriteError:
        raise  # The next write would fail too.
    except (InputError, OSError) as error:
        return InputError(plain_message(error))
