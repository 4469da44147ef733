"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import multiprocessing
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")
LOG_INTERVAL_S = 10.0


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    if total is None and isinstance(items, Sized):
        total = len(items)
    # Bars drawn by several workers would overwrite each other.
    if sys.stderr.isatty() and multiprocessing.parent_process() is None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import track as bar

        yield from bar(items, escape(description), total, console=Console(stderr=True), transient=True)
        return
    last_report_s = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last_report_s > LOG_INTERVAL_S:
            last_report_s = time.monotonic()
            print(f"{description}: {done}" + (f" of {total}" if total else ""), file=sys.stderr, flush=True)
