"""Times reading each file format, beside pandas.

The files are made in FOLDER on the first run. The workbooks need LibreOffice's `soffice`.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from harness.script import Row, Script, quietly, race


def make_files(folder: Path) -> None:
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


def reading(knn: Path, folder: Path) -> Iterator[Row]:
    """`knn info` as a whole process, which also gives each column its role, beside pandas' reading
    call alone, with pyarrow and calamine. The numbers are 500,000 x 21, the mixed table 1,000,000 x 6,
    the lists 30,000 x 384, the wide table 100 x 50,000, and the sheets 40,000 x 21."""
    readers = {".csv": pd.read_csv, ".parquet": pd.read_parquet}
    for file in sorted(folder.iterdir()):
        read = readers.get(file.suffix, partial(pd.read_excel, engine="calamine"))
        ours, theirs = race(partial(quietly, knn, "info", file), partial(read, file), runs=5)
        yield Row(file.name, ours, "pandas", theirs)


if __name__ == "__main__":
    script = Script(__doc__, reading)
    script.add_argument("knn", type=Path)
    script.add_argument("folder", type=Path)
    options = script.options()
    if not options.folder.exists():
        # The folder gets its name last, so that a run that fails leaves no part of the files.
        options.folder.parent.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(dir=options.folder.parent))
        make_files(unfinished)
        unfinished.rename(options.folder)
    script.run(options.knn, options.folder)
