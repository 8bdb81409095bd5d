"""Times `knn info`, as a whole process, beside the call with which pandas reads the same file.

    pip install pandas pyarrow python-calamine
    python benches/peers/formats.py target/release/knn FOLDER

The files are made in FOLDER on the first run. The workbooks need LibreOffice's `soffice`.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

RUNS = 7


def make_files(folder: Path) -> None:
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(500_000, 20))).add_prefix("x")
    numbers["label"] = random.choice(["ant", "bee", "fly"], len(numbers))
    numbers.to_parquet(folder / "numbers-snappy.parquet")
    zstd = folder / "numbers-zstd.parquet"
    numbers.to_parquet(zstd, compression="zstd", use_dictionary=["label"])
    numbers.round(4).to_csv(folder / "numbers.csv", index=False)
    rows = 1_000_000
    mixed = {
        "whole": random.integers(0, 100, rows),
        "gappy": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(2)),
        "colour": random.choice(["red", "green", "dark blue"], rows),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1000, rows), "D"),
        "real": random.normal(size=rows),
        "label": random.choice(["p", "q"], rows),
    }
    pd.DataFrame(mixed).to_parquet(folder / "mixed.parquet")
    lists = list(random.normal(size=(30_000, 384)).astype("f4"))
    pd.DataFrame({"v": lists, "label": numbers.label[:30_000]}).to_parquet(folder / "lists.parquet")
    wide = pd.DataFrame(random.normal(size=(100, 50_000))).add_prefix("x")
    wide.round(4).to_csv(folder / "wide.csv", index=False)
    numbers[:40_000].to_csv(folder / "sheet.csv", index=False)
    for ending in ["xlsx", "xls", "ods"]:
        convert = ["soffice", "--headless", "--convert-to", ending, "sheet.csv"]
        subprocess.run(convert, cwd=folder, check=True, capture_output=True)
    (folder / "sheet.csv").unlink()


def measure(work: Callable[[], object], who: int) -> tuple[float, float]:
    """The seconds of CPU that `who` spends on the work, and the seconds that pass."""
    before, start = resource.getrusage(who), time.perf_counter()
    work()
    wall, after = time.perf_counter() - start, resource.getrusage(who)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall


def main(knn: str, folder: Path) -> None:
    if not folder.exists():
        make_files(folder)
    readers = {".csv": pd.read_csv, ".parquet": pd.read_parquet}
    print("| File | knn, CPU | pandas, CPU | knn, wall | pandas, wall |\n|---|--:|--:|--:|--:|")
    for file in sorted(folder.iterdir()):
        ours = partial(subprocess.check_call, [knn, "info", file], stdout=subprocess.DEVNULL)
        theirs = partial(readers.get(file.suffix, partial(pd.read_excel, engine="calamine")), file)
        pairs = [(ours, resource.RUSAGE_CHILDREN), (theirs, resource.RUSAGE_SELF)]
        best = np.min([[measure(*pair) for pair in pairs] for _ in range(RUNS)], axis=0)
        print("|", file.name, *(f"| {seconds:.3f}" for seconds in best.T.flat), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
