"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from datetime import timedelta

LOG_INTERVAL_S = 10.0


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None, status: Callable[[], str] = str
) -> Iterator[Item]:
    """`status` gives a few words on the latest item, such as its loss."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    # Bars drawn by several workers would overwrite each other.
    if sys.stderr.isatty() and multiprocessing.parent_process() is None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bars:
            bar = bars.add_task(escape(description), total=total)
            for item in items:
                yield item
                bars.update(bar, advance=1, description=escape(f"{description} {status()}".strip()))
        return
    start_s = last_report_s = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last_report_s > LOG_INTERVAL_S:
            last_report_s = time.monotonic()
            left = timedelta(seconds=round((last_report_s - start_s) * max((total or 0) - done, 0) / done))
            parts = (f"{done} of {total}", status(), f"{left} left") if total else (str(done), status())
            print(f"{description}: {', '.join(filter(None, parts))}", file=sys.stderr, flush=True)
