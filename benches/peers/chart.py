"""Draws docs/performance.svg and writes the table of docs/performance.md, from RESULTS.md."""

import math
import re
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean

from harness.report import table

RESULTS = Path(__file__).resolve().with_name("RESULTS.md")
DOCS = RESULTS.parents[2] / "docs"
MARKS = "<!-- benches/peers/chart.py writes this table. -->", "<!-- The table ends here. -->"

TREES, SCANS = "kiddo, nanoflann, SciPy, pykdtree", "FAISS, scikit-learn, scikit-learn-intelex"
REAL = r"^\| (minilm|glove|sift-base|usps|mpnet|fashion-mnist|patches) .*"
GENERATED = r"^\| (gaussian|clustered|embedding|fading|islands|outliers|scales) .*"
#: A job, its peers, its section of RESULTS.md, and a pattern that finds its rows there.
HEADLINES = [
    ("2 to 16 dimensions: building", TREES, "kd-tree", r"f\d\d \| build \|"),
    ("2 to 16 dimensions: a batch", TREES, "kd-tree", r"f\d\d \| batch k=10 \|"),
    ("2 to 16 dimensions: one query", TREES, "kd-tree", r"f\d\d \| single k=10 \|"),
    ("2 to 16 dimensions: one query, k = 1", TREES, "kd-tree", r"f\d\d \| single k=1 \|"),
    ("50 to 784 dimensions, real: build and search", SCANS, "scan", REAL + r"and batch k=10 \|"),
    ("The same, searching a built index", SCANS, "scan", REAL + r"\| batch k=10 \|"),
    ("24 to 1,024 dimensions, generated: a batch", SCANS, "scan", GENERATED + r"batch k=10 \|"),
    ("Ball tree: a batch", "scikit-learn, linfa-nn", "ball-tree", r"f\d\d \| batch k=10 \|"),
    ("The methods of SciPy's KDTree", "SciPy", "spatial", r"\| cKDTree \|"),
    ("Close pairs in a periodic box", "vesin", "spatial", r"\| vesin \|"),
    ("A map that gains and loses points", "kiddo, rstar", "dynamic", r"\| A frame of"),
    ("Sparse text: a batch", "sp-matmul-rs, sparse_dot_topn", "sparse", r"matmul-rs \||topn \|"),
    ("Fit and predict", "scikit-learn", "models", r"\d \| fit and predict, scikit-learn \|"),
    ("Choosing k by cross-validation", "scikit-learn", "models", r"\d \| grid \|"),
    ("Outliers, and filling gaps", "scikit-learn", "tables", r"\| (Outliers|Gaps) of"),
    ("Reading CSV, Parquet and workbooks", "pandas", "formats", r"\| pandas \|"),
]
#: The picture's width, the span of the bars, and the height of the heading and of a bar's row.
WIDTH, LEFT, RIGHT, TOP, STEP = 860, 365, 835, 62, 26
INK, FAINT, WON, LOST = "#1f2328", "#d8dee4", "#7fb2e5", "#f0a35e"


@dataclass
class Bar:
    job: str
    peers: str
    section: str
    ratios: list[float]

    @property
    def mean(self) -> float:
        return geometric_mean(self.ratios)


def read_results() -> tuple[str, dict[str, str]]:
    """The text before the first section, and the text of each section by its name."""
    preface, *parts = map(str.strip, re.split(r"(?m)^## (.+)$", RESULTS.read_text()))
    return preface, dict(zip(parts[::2], parts[1::2], strict=True))


def ratios(section: str, pattern: str) -> list[float]:
    """The last cell of each row that matches."""
    rows = [row for row in section.splitlines() if row.startswith("|") and re.search(pattern, row)]
    return [float(row.split("|")[-2].strip(" *")) for row in rows]


def rounded(value: float) -> str:
    return f"{value:.{2 if value < 1 else 1 if value < 9.95 else 0}f}"


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def draw(bars: list[Bar]) -> str:
    """The picture has a background of its own, so that it reads the same on light and dark pages."""
    every = [ratio for bar in bars for ratio in bar.ratios]
    least, most = min(0.5, *every) / 1.1, max(every) * 1.1
    bottom = TOP + STEP * len(bars)

    def x(ratio: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log(ratio / least) / math.log(most / least), 1)

    title = "Times as fast as the best peer"
    note = "A bar is the geometric mean of a job's cases. Its line runs from the lowest case to the highest."
    shapes = [
        f"<title>{title}</title>",
        f'<rect width="100%" height="100%" rx="8" fill="white" stroke="{FAINT}"/>',
        text(16, 27, title, style=' font-size="16" font-weight="bold"'),
        text(16, 46, note, style=' font-size="12"'),
    ]
    for tick in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000):
        if least <= tick <= most:
            colour, dash = INK if tick in (1, 2) else FAINT, ' stroke-dasharray="3 3"' * (tick == 2)
            shapes.append(f'<path d="M{x(tick)} {TOP}V{bottom}" stroke="{colour}"{dash}/>')
            shapes.append(text(x(tick), bottom + 18, f"{tick}×", "middle"))
    for at, bar in enumerate(bars):
        y, low, high = TOP + STEP * (at + 0.5), x(min(bar.ratios)), x(max(bar.ratios))
        colour = WON if bar.mean >= 1 else LOST
        shapes += [
            text(LEFT - 52, y + 4, bar.job, "end"),
            f'<path d="M{x(1)} {y}H{x(bar.mean)}" stroke="{colour}" stroke-width="16"/>',
            f'<path d="M{low} {y}H{high}" stroke="{INK}"/>',
            text(LEFT - 10, y + 4, rounded(bar.mean), "end", ' font-weight="bold"'),
        ]
    frame = f'width="{WIDTH}" height="{bottom + 32}" viewBox="0 0 {WIDTH} {bottom + 32}"'
    font = f'font-family="sans-serif" font-size="13" fill="{INK}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {frame} {font}>', *shapes, "</svg>\n"]
    )


def cells(bar: Bar) -> list[str]:
    link = f"[{bar.job}](../benches/peers/RESULTS.md#{bar.section})"
    span = f"{rounded(min(bar.ratios))} to {rounded(max(bar.ratios))}" * (len(bar.ratios) > 1)
    return [link, rounded(bar.mean), span, bar.peers]


def main() -> None:
    sections, bars = read_results()[1], []
    for job, peers, section, pattern in HEADLINES:
        if not (found := ratios(sections.get(section, ""), pattern)):
            sys.exit(f"The section {section} of {RESULTS.name} has no row for '{job}'.")
        bars.append(Bar(job, peers, section, found))
    (DOCS / "performance.svg").write_text(draw(bars))
    page = DOCS / "performance.md"
    before, _, after = re.split("|".join(map(re.escape, MARKS)), page.read_text())
    rows = table(["Job", "Times as fast", "Range", "Peers"], map(cells, bars))
    page.write_text(f"{before}{MARKS[0]}\n\n{rows}\n\n{MARKS[1]}{after}")


if __name__ == "__main__":
    main()
