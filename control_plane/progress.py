"""A progress bar on stderr, when that is a terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterator

Report = Callable[[int, int], None]
"""Takes the bytes done and the bytes in all, which are 0 when unknown."""


@contextlib.contextmanager
def progress_bar(activity: str, *, counts_bytes: bool = False) -> Iterator[Report]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    # Importing rich would double the start-up time of a scripted run.
    from rich import progress
    from rich.console import Console

    columns = [progress.TextColumn(activity), progress.BarColumn()]
    if counts_bytes:
        columns += [
            progress.TaskProgressColumn(),
            progress.DownloadColumn(),
            progress.TransferSpeedColumn(),
            progress.TimeRemainingColumn(),
        ]
    else:
        columns.append(progress.TimeElapsedColumn())
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_interactive,
    ) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
