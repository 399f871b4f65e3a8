"""Runs in the background, behind one cap for the whole process. A job's thread never calls Streamlit."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from knotwise.app.memory import return_freed_memory
from splr.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from automl.progress import Progress
    from knotwise.runs.control import Control

MAX_RUNNING = 2
_slots = threading.BoundedSemaphore(MAX_RUNNING)
_queue: list["Job"] = []


@dataclass(eq=False)
class Job:
    title: str
    work: Callable[["Control"], None]
    extra: bool = False
    """An addition to a finished run, which gives way to the visitor's next job."""
    stop: threading.Event = field(default_factory=threading.Event)
    finished: threading.Event = field(default_factory=threading.Event)
    submitted: float = field(default_factory=time.monotonic)
    share: float = 0.0
    label: str = "in the queue"
    leaderboard: "pd.DataFrame | None" = None
    error: str | None = None

    @property
    def age(self) -> float:
        return time.monotonic() - self.submitted

    @property
    def status(self) -> str:
        return "Stopping" if self.stop.is_set() else f"{self.title} ({self.label})"

    def start(self) -> None:
        threading.Thread(target=self._wait_and_run, name="knotwise job", daemon=True).start()

    def _wait_and_run(self) -> None:
        try:
            # An extra job lets the page that it adds to be drawn first.
            self.stop.wait(2.5 if self.extra else 0)
            if self._take_a_slot():
                try:
                    self._run()
                finally:
                    _slots.release()
        finally:
            self.finished.set()
            return_freed_memory()

    def _take_a_slot(self) -> bool:
        """In the order of arrival, with extra jobs last. False if it is stopped while it waits."""
        _queue.append(self)
        try:
            while not self.stop.is_set():
                first = min(_queue.copy(), key=lambda job: (job.extra, job.submitted))
                if first is self and _slots.acquire(blocking=False):
                    return True
                self.stop.wait(0.05)
            return False
        finally:
            _queue.remove(self)

    def _run(self) -> None:
        from automl.progress import Stopped
        from knotwise.runs.control import Control

        self.label = "starting"
        try:
            self.work(Control(self._report, self.stop))
        except Stopped:
            pass
        except InputError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "The machine ran out of memory. Use fewer rows or inputs, or the quick search."
        except Exception as error:  # A fault of ours must reach the visitor, not end a thread in silence.
            logging.getLogger(__name__).exception("A job failed")
            self.error = f"Knotwise failed unexpectedly ({type(error).__name__}). Your data and earlier runs are kept."

    def _report(self, progress: "Progress") -> None:
        self.share, self.label = min(1.0, progress.done / max(progress.total, 1)), progress.label
        if progress.leaderboard is not None:
            self.leaderboard = progress.leaderboard
