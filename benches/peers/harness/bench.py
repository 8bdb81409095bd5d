"""The processes and files of one run."""

from pathlib import Path

from .data import Data, Shape
from .plan import Contender
from .worker import Worker


class Bench:
    def __init__(self, threads: int, folder: Path) -> None:
        self.threads, self.folder = threads, folder
        self.workers: dict[Contender, Worker] = {}
        self.shapes: dict[Shape, Data] = {}

    def data(self, shape: Shape) -> Data:
        if shape not in self.shapes:
            self.shapes[shape] = Data(shape, self.folder / f"points-{len(self.shapes)}")
        return self.shapes[shape]

    def worker(self, contender: Contender) -> Worker:
        if contender not in self.workers:
            self.workers[contender] = Worker(contender, self.threads, self.folder)
        return self.workers[contender]

    def retire(self, contender: Contender) -> None:
        """Ends a contender's process. Its next request starts another."""
        if worker := self.workers.pop(contender, None):
            worker.close()

    def next_shape(self) -> None:
        self.shapes.clear()

    def close(self) -> None:
        for contender in list(self.workers):
            self.retire(contender)
