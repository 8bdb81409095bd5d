"""The command line."""

import argparse
import json
import os
import re
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from . import data, memory, report
from .bench import Bench
from .plan import Row, Suite
from .race import Race
from .result import Result, Side
from .suites import SUITES
from .worker import AVX2, WorkerError, held_to_avx2

Saved = dict[tuple[str, str], Result]


def file_shape(name: str) -> data.Shape:
    try:
        return data.from_file(Path(name))
    except (OSError, ValueError, IndexError, TypeError, EOFError) as error:
        raise argparse.ArgumentTypeError(f"{name}: {error}") from error


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("run", description="Times our indexes beside other libraries.")
    add = parser.add_argument
    add("suite", choices=SUITES)
    add("--no-build", action="store_true", help="use the workers as they are")
    add("--held-out", action="store_true", help="use the shapes that are kept from tuning")
    add("--file", nargs="+", type=file_shape, default=[], help="add .npy or .fvecs files")
    add("--only-files", action="store_true", help="leave out the suite's own shapes")
    add("--shapes", type=re.compile, default="", metavar="REGEX", help="keep these shapes")
    add("--work", type=re.compile, default="", metavar="REGEX", help="keep these kinds of work")
    add("--list", action="store_true", help="name the rows, and run nothing")
    add("--index", help="our index, in place of the suite's")
    add("--avx2", action="store_true", help="hold both sides to AVX2, where they can be told")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="for both sides")
    add("--runs", type=positive, default=5, help="timed runs of each contender (default: 5)")
    add("--milliseconds", type=positive, help="how long the best rival's run should take")
    add("--save", type=Path, metavar="JSON", help="keep the results")
    add("--against", type=Path, metavar="JSON", help="take the peers' times from saved results")
    return parser.parse_args()


def chosen(suite: Suite, args: argparse.Namespace) -> Iterator[tuple[data.Shape, list[Row]]]:
    own = [] if args.only_files else suite.held_out if args.held_out else suite.shapes
    for shape in [*own, *args.file]:
        name = str(shape)
        if args.shapes.search(name) or args.shapes.search(name.replace(",", "")):
            rows = suite.rows(shape, args.index or suite.index)
            if kept := [row for row in rows if args.work.search(row.name)]:
                yield shape, kept


def load(path: Path, threads: int) -> Saved:
    saved = json.loads(path.read_text())
    if saved["threads"] != threads:
        sys.exit(f"{path} was timed with --threads {saved['threads']}")
    results = (
        Result(**fields | {side: Side(**fields[side]) for side in ("ours", "rival")})
        for fields in saved["results"]
    )
    return {(result.shape, result.name): result for result in results}


def preface(args: argparse.Namespace) -> str:
    source = " The peers' times are from an earlier run." if args.against else ""
    return f"Threads: {args.threads}{', held to AVX2' * held_to_avx2()}.{source}"


def measure(bench: Bench, args: argparse.Namespace) -> tuple[list[Result], list[str]]:
    suite, results, skipped = SUITES[args.suite], [], []
    saved = load(args.against, args.threads) if args.against else {}
    seconds = args.milliseconds / 1000 if args.milliseconds else suite.seconds
    for shape, rows in chosen(suite, args):
        bench.next_shape()
        for row in rows:
            start = time.monotonic()
            if row.work.operation in memory.OPERATIONS:
                result = memory.weigh(bench, shape, row)
            else:
                earlier = saved.get((str(shape), row.name)) if row.rivals[0].peer else None
                result = Race(bench, shape, row, seconds, args.runs).run(earlier)
            if isinstance(result, str):
                skipped.append(f"Skipped {shape}, {row.name}: {result}")
                continue
            results.append(result)
            progress = " | ".join(report.cells(result))
            print(f"{time.monotonic() - start:5.1f} s  {progress}", file=sys.stderr)
    return results, skipped


def main() -> int:
    args = options()
    if args.avx2:
        os.environ.update(AVX2)
    if args.list:
        for shape, rows in chosen(SUITES[args.suite], args):
            print(f"{shape}: {'; '.join(row.name for row in rows)}")
        return 0
    # Idle workers are stopped, so they cannot notice that the driver has gone.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with TemporaryDirectory() as folder, closing(Bench(args.threads, Path(folder))) as bench:
        results, skipped = measure(bench, args)
    if not results:
        sys.exit("\n".join(skipped) or "No row matches. --list names them.")
    print(report.render(preface(args), results, skipped))
    if args.save:
        args.save.write_text(
            json.dumps({"threads": args.threads, "results": [*map(asdict, results)]})
        )
    return any(result.errors for result in results)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (WorkerError, OSError) as failure:
        sys.exit(str(failure))
