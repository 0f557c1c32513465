"""The one thread that touches the model. Requests wait in its queue, and those that wait together are one batch."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any

from ...handler import Call, EndpointHandler
from ...modeling_neighbor_tagger import BertForNeighborTokenCopy
from ...pipeline_neighbor_tagger import NeighborTaggerPipeline
from ...storage_neighbor_tagger import MANIFEST, lock

_PAUSE, _MOST_GATHERING = 0.004, 0.03  # seconds

Work = Callable[[BertForNeighborTokenCopy], Any]


@dataclass(frozen=True)
class _Job:
    work: Call | Work
    future: Future[Any] = field(default_factory=Future)


class Worker:
    """Runs jobs on the model that `load` gives, as `folder` now holds it. A model without a folder takes no edits."""

    def __init__(self, load: Callable[[], BertForNeighborTokenCopy], folder: Path | None, max_queue: int) -> None:
        self._load, self.folder = load, folder
        self._queue: Queue[_Job] = Queue(max_queue)
        self._is_stale = True
        # The thread loads the model too: OpenMP slows down once two threads have each started its workers.
        Thread(target=self._serve, daemon=True).start()
        self.submit(lambda _: None).result()

    def _reload(self) -> None:
        self._is_stale = True
        model = self._load()
        if model.num_examples:
            model.tag("A first call builds the index.")
        self._model = model
        self.handler = EndpointHandler(tagger=NeighborTaggerPipeline(model, device=model.device), evidence=True)
        self._is_stale = False

    def _current(self) -> BertForNeighborTokenCopy:
        """The model, loaded again if another program has saved the folder or an edit has failed."""
        folder = self.folder
        if self._is_stale or (folder and (folder / MANIFEST).read_bytes() != self._model._visits[folder].manifest):
            self._reload()
        return self._model

    def submit(self, work: Call | Work) -> Future[Any]:
        """Raises `queue.Full` when too many jobs wait."""
        job = _Job(work)
        self._queue.put_nowait(job)
        return job.future

    def saved(self, edit: Work) -> Work:
        """A job that does `edit` and saves. It raises `filelock.Timeout` while another program writes the folder."""
        folder = self.folder
        if folder is None:
            raise ValueError("This model is served from the Hub, so it cannot be edited. Serve a folder.")

        def work(_: BertForNeighborTokenCopy) -> Any:
            with lock(folder).acquire(timeout=0):
                model = self._current()
                before = model._snapshot
                try:
                    answer = edit(model)
                    model.save_pretrained(folder)
                except BaseException:
                    self._is_stale = model._snapshot is not before  # no answer may come from what is not on disk
                    raise
                return answer

        return work

    def _waiting(self, is_busy: bool) -> list[_Job]:
        """Under load, the callers that were just answered are about to ask again, and larger batches are faster."""
        jobs, end = [self._queue.get()], time.monotonic() + _MOST_GATHERING * is_busy
        try:
            while len(jobs) < self._queue.maxsize:
                jobs.append(self._queue.get(time.monotonic() < end, _PAUSE))
        except Empty:
            pass
        return [job for job in jobs if job.future.set_running_or_notify_cancel()]

    def _serve(self) -> None:
        jobs: list[_Job] = []
        while True:
            jobs = self._waiting(is_busy=len(jobs) > 1)
            batches: dict[object, list[_Job]] = defaultdict(list)
            for job in jobs:
                key = json.dumps(job.work.parameters, sort_keys=True) if isinstance(job.work, Call) else id(job)
                batches[key].append(job)
            for batch in batches.values():
                self._run(batch)

    def _run(self, jobs: list[_Job]) -> None:
        try:
            model, work = self._current(), jobs[0].work
            calls = [job.work for job in jobs if isinstance(job.work, Call)]
            answers = self.handler.answer(calls) if isinstance(work, Call) else [work(model)]
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].future.set_exception(error)
            else:  # one bad request must not fail the others
                self._run(jobs[: len(jobs) // 2])
                self._run(jobs[len(jobs) // 2 :])
            return
        for job, answer in zip(jobs, answers, strict=True):
            job.future.set_result(answer)
