"""Runs the benchmarks on AVX2, writes their tables into RESULTS.md, and redraws the chart.

Run `build` first, and start this with the Python of `.peers/venv`. README.md has the steps. A
section that fails keeps its old text, and the exit status is then 1.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
import tomllib
from dataclasses import dataclass
from datetime import date
from importlib import metadata
from pathlib import Path

import chart
from harness.contenders import HUGE_PAGES, ROOT
from harness.worker import AVX2, clean_environment

CLOUDS = "bunny.npy lidar.npy cities.npy"
VECTORS = "minilm.npy glove.npy sift-base.fvecs usps.npy mpnet.npy"
TEXTS = "debian-packages.csv.gz"
#: These words of a command name files in the folder of real data.
DATA = f"{CLOUDS} {VECTORS} {TEXTS}".split()
KNN, FILES = "target/release/knn", "benches/peers/.peers/files"


@dataclass
class Section:
    about: str
    #: The names of the peers' packages, between spaces.
    peers: str
    #: Each runs in the root of the repository.
    commands: list[str]
    optional: bool = False


def suite(name: str, options: str, runs: int = 3) -> str:
    return f"benches/peers/run {name} --no-build --runs {runs} {options}".strip()


def script(arguments: str) -> str:
    return f"python benches/peers/{arguments}"


BALL_TREES, SHORT = "scikit-learn linfa-nn", "--held-out --milliseconds 20"
SCAN_WORK = "'batch k=10|single|all rows|manhattan|memory'"
SECTIONS = {
    "kd-tree": Section(
        "`KdTree` in few dimensions, on held-out shapes and real point clouds.",
        "kiddo nanoflann scipy pykdtree",
        [suite("kd-tree", f"{SHORT} --file {CLOUDS}", runs=7)],
    ),
    "scan": Section(
        "`QuantizedScan` in many dimensions, on held-out shapes and real vectors.",
        "faiss-cpu scikit-learn scikit-learn-intelex",
        [suite("scan", f"--held-out --milliseconds 40 --work {SCAN_WORK} --file {VECTORS}")],
    ),
    "embeddings": Section(
        "Few queries, inner products, narrow types, bits, masks and large files, through Python.",
        "faiss-cpu",
        [script("embeddings.py minilm.npy glove.npy")],
    ),
    "models": Section(
        "Whole jobs of classification through the crates. The grid is 30 values of k by 10 folds.",
        "scikit-learn smartcore",
        [suite("models", "")],
    ),
    "spatial": Section(
        "The queries of point clouds and simulations.",
        "kiddo rstar mvtable capt sprk vesin scipy",
        [script("spatial.py --cloud bunny.npy")],
    ),
    "dynamic": Section(
        "`DynamicIndex`, whose rows come and go.", "kiddo rstar faiss-cpu", [script("dynamic.py")]
    ),
    "sparse": Section(
        "Sparse rows through Python. The words and trigrams are TF-IDF rows of short texts.",
        "sp-matmul-rs sparse-dot-topn scikit-learn",
        [script(f"sparse.py {TEXTS} description")],
    ),
    "tables": Section(
        "Outliers, gaps, look-ups and joins.",
        "scikit-learn geopandas",
        [script(f"tables.py {KNN}")],
    ),
    "ball-tree": Section(
        "`BallTree` beside other ball trees, which build on one thread.",
        BALL_TREES,
        [suite("ball-tree", SHORT)],
    ),
    "formats": Section(
        "Reading files that are in the page cache.",
        "pandas pyarrow python-calamine",
        [script(f"formats.py {KNN} {FILES}/formats")],
    ),
    "python": Section(
        "The Python package.",
        "scikit-learn faiss-cpu quitefastmst",
        [
            script("python.py batches one-row every-row"),
            f"env {'='.join(HUGE_PAGES)} {script('python.py whole-jobs')}",
        ],
    ),
    "sweep": Section(
        "Whole jobs of rarer kinds, with `Auto`. The last three columns are the ratios through each "
        "interface.\nThe command's time also covers starting, reading `.npy` files and writing CSV.",
        "faiss-cpu scikit-learn scipy",
        [script("sweep.py")],
    ),
    "command": Section(
        "The `knn` command as a whole process, with its output going to a file.",
        "scikit-learn pandas",
        [script(f"command.py {KNN} {FILES}/command")],
    ),
    "vp-tree": Section(
        "`VpTree` beside ball trees, which build on one thread.",
        BALL_TREES,
        [suite("ball-tree", f"{SHORT} --index vp-tree")],
    ),
    "cover-tree": Section(
        "`CoverTree` beside smartcore's.",
        "smartcore",
        [suite("cover-tree", f"{SHORT} --threads 1")],
    ),
    "spark": Section(
        "`knn_join` beside Spark's own exact joins, on Gaussian rows of 64 columns with k = 10.",
        "pyspark",
        [
            script(f"spark.py {FILES}/spark --queries 50"),
            script(f"spark.py {FILES}/spark ours --runs 3"),
        ],
        optional=True,
    ),
    "loading": Section(
        "Building, loading and saving a kd-tree of a million uniform `f32` points.",
        "",
        ["cargo bench -p knn-benches --bench indexes -- file/ --output-format bencher"],
        optional=True,
    ),
}


def version(package: str) -> str:
    """The installed version of a peer from crates.io, conda-forge or PyPI."""
    crates = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    found = [crate["version"] for crate in crates if crate["name"] == package]
    found += [path.name.split("-")[1] for path in ROOT.glob(f".peers/{package}/conda-meta/*.json")]
    found += [each.version for each in metadata.distributions(name=package)]
    return str(found[0]) if found else "(version unknown)"


def processor() -> str:
    """Some virtual machines hide the model's name, so its family and model numbers are given too."""
    facts = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    widest = "with" if "avx512f" in facts["flags"] else "without"
    kind = f"family {facts['cpu family']}, model {facts['model']}, {widest} AVX-512"
    return f"{len(os.sched_getaffinity(0))} cores of {facts['model name']} ({kind})"


def output(command: str, data: Path) -> str:
    """What a command prints, as Markdown. Its lines are shown as they come."""
    places = {name: str(data / name) for name in DATA} | {"python": sys.executable}
    words = [places.get(word, word) for word in shlex.split(command)]
    root, environment, text = ROOT.parent.parent, clean_environment() | AVX2, ""
    with subprocess.Popen(
        words, cwd=root, env=environment, stdout=subprocess.PIPE, text=True
    ) as it:
        for line in it.stdout or []:
            print(line, end="", flush=True)
            text += line
    if it.returncode:
        raise subprocess.CalledProcessError(it.returncode, command)
    return f"```text\n{text.strip()}\n```" if words[0] == "cargo" else text.strip()


def measure(section: Section, data: Path) -> str:
    peers = ", ".join(f"{name} {version(name)}" for name in section.peers.split())
    source = f"Measured on {date.today()}, on {processor()}."
    paragraphs = [section.about, source + f"\nThe peers are {peers}." * bool(peers)]
    for command in section.commands:
        paragraphs += [f"```sh\n{command}\n```", output(command, data)]
    return "\n\n".join(paragraphs)


def store(name: str, text: str) -> None:
    preface, sections = chart.read_results()
    sections[name] = text
    ordered = [f"## {name}\n\n{sections[name]}" for name in SECTIONS if name in sections]
    chart.RESULTS.write_text("\n\n".join([preface, *ordered]) + "\n")


def main() -> None:
    usual = [name for name, section in SECTIONS.items() if not section.optional]
    optional = [name for name in SECTIONS if name not in usual]
    choices = f"{', '.join(usual)}; and, only if named, {', '.join(optional)}"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", default=usual, help=choices)
    parser.add_argument("--data", type=Path, default=".", help=f"a folder with {', '.join(DATA)}")
    options, failed = parser.parse_intermixed_args(), []
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section {min(unknown)}; choose from {choices}")
    if " avx2" not in Path("/proc/cpuinfo").read_text():
        parser.error("the results are those of AVX2, which this processor lacks")
    for name in options.sections:
        print(f"== {name}", flush=True)
        start = time.monotonic()
        try:
            store(name, measure(SECTIONS[name], options.data.resolve()))
        except (OSError, subprocess.CalledProcessError) as error:
            print(error, file=sys.stderr)
            failed.append(name)
        verdict = "failed after" if name in failed else "took"
        print(f"== {name} {verdict} {time.monotonic() - start:.0f} s", flush=True)
    if failed:
        print(
            f"These sections failed, and keep their old text: {', '.join(failed)}", file=sys.stderr
        )
    chart.main()
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
