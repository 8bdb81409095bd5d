"""Results as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import geometric_mean, median

from .result import Result, Side

LEGEND = (
    "Times are medians ± half the range: of one query, or of the whole job where it includes a "
    "build."
)
SECONDS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
BYTES = (("GB", 1e9), ("MB", 1e6), ("kB", 1e3))


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def header(names: Sequence[str]) -> str:
    return line(names) + "\n" + "|---" * len(names) + "|"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join([header(head), *map(line, rows)])


def scaled(value: float, scales: Sequence[tuple[str, float]]) -> str:
    symbol, scale = next((pair for pair in scales if value >= pair[1] * 0.9995), scales[-1])
    return f"{value / scale:.3g} {symbol}"


def duration(seconds: float) -> str:
    return scaled(seconds, SECONDS)


def size(count: float) -> str:
    return scaled(count, BYTES)


def ratio(value: float) -> str:
    """A rival's cost over ours, in bold where the rival wins."""
    text = f"{value:.2f}" if value < 10 else f"{value:.1f}"
    return f"**{text}**" if float(text) < 1 else text


def cost(side: Side, unit: str) -> str:
    """The median, and half the range of the runs."""
    middle, show = median(side.costs), size if unit == "bytes" else duration
    spread = (max(side.costs) - min(side.costs)) / 2 / middle
    return show(middle) + f" ±{spread:.0%}" * (len(side.costs) > 1)


def cells(result: Result) -> list[str]:
    chosen = f" ({result.ours.name})" * result.ours.name.startswith("auto")
    return [
        result.shape,
        result.name,
        f"{result.queries:,}" if result.queries else "",
        cost(result.ours, result.unit) + chosen,
        cost(result.rival, result.unit),
        result.rival.name,
        ratio(result.ratio) + " WRONG" * bool(result.errors),
    ]


def rows(results: Iterable[Result]) -> str:
    head = "Data", "Work", "Queries", "Ours", "Best rival", "Which", "Ratio"
    return table(head, map(cells, results))


def summary(results: list[Result]) -> str:
    groups = defaultdict(list)
    for result in results:
        groups[result.name].append(result)
    lines = []
    for name, group in groups.items():
        mean = geometric_mean(result.ratio for result in group)
        worst = min(group, key=lambda result: result.ratio)
        lines.append([name, str(len(group)), ratio(mean), ratio(worst.ratio), worst.shape])
    return table(("Work", "Rows", "Geometric mean", "Lowest", "On"), lines)


def remarks(results: list[Result], skipped: list[str]) -> str:
    errors = [f"WRONG: {r.shape}, {r.name}: {error}" for r in results for error in r.errors]
    notes = [f"{r.shape}, {r.name}: {'; '.join(r.notes)}" for r in results if r.notes]
    checked = sum(len(result.ours.answers) for result in results)
    agreed = [] if errors else [f"No fault in the {checked:,} answers of ours that were checked"]
    return "\n".join(f"- {line}." for line in [*errors, *agreed, *notes, *skipped])


def render(preface: str, results: list[Result], skipped: list[str]) -> str:
    parts = f"{preface} {LEGEND}", summary(results), rows(results), remarks(results, skipped)
    return "\n\n".join(parts)
