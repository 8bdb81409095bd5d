"""Results as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import geometric_mean, median

from .result import Result, Side

LEGEND = (
    "Ratios are the rival's cost over ours. Times are medians ± half the range: of one query, "
    "or of the whole job where it includes a build."
)
WORST = 12
SECONDS = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
BYTES = (("GB", 1e9), ("MB", 1e6), ("kB", 1e3))


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, ["---"] * len(head), *rows])


def cost(side: Side, unit: str) -> str:
    """The median, and half the range of the runs."""
    middle, scales = median(side.costs), BYTES if unit == "bytes" else SECONDS
    symbol, scale = next((pair for pair in scales if middle >= pair[1] * 0.9995), scales[-1])
    spread = (max(side.costs) - min(side.costs)) / 2 / middle
    return f"{middle / scale:.3g} {symbol}" + f" ±{spread:.0%}" * (len(side.costs) > 1)


def cells(result: Result) -> list[str]:
    chosen = f" ({result.ours.name})" * result.ours.name.startswith("auto")
    return [
        result.shape,
        result.name,
        f"{result.queries:,}" if result.queries else "",
        cost(result.ours, result.unit) + chosen,
        cost(result.rival, result.unit),
        result.rival.name,
        f"{result.ratio:.2f}" + " WRONG" * bool(result.errors),
    ]


def rows(results: Iterable[Result]) -> str:
    head = "Data", "Work", "Queries", "Ours", "Best rival", "Which", "Ratio"
    return table(head, map(cells, results))


def summary(results: list[Result]) -> str:
    groups = defaultdict(list)
    for result in results:
        groups[result.group].append(result)
    lines = []
    for name, group in groups.items():
        mean, target = geometric_mean(result.ratio for result in group), group[0].target
        worst = min(group, key=lambda result: result.ratio)
        verdict = f"{target:.3g}" + " (missed)" * (mean < target)
        lines.append(
            [name, str(len(group)), f"{mean:.2f}", verdict, f"{worst.ratio:.2f}", worst.shape]
        )
    return table(("Work", "Rows", "Geometric mean", "Target", "Lowest", "On"), lines)


def remarks(results: list[Result], skipped: list[str]) -> str:
    errors = [f"WRONG: {r.shape}, {r.name}: {error}" for r in results for error in r.errors]
    notes = [f"{r.shape}, {r.name}: {'; '.join(r.notes)}" for r in results if r.notes]
    checked = sum(len(result.ours.answers) for result in results)
    agreed = [] if errors else [f"No fault in the {checked:,} answers of ours that were checked"]
    return "\n".join(f"- {line}." for line in [*errors, *agreed, *notes, *skipped])


def render(heading: str, results: list[Result], skipped: list[str]) -> str:
    worst = sorted(results, key=lambda result: result.ratio / result.target)[:WORST]
    sections = [
        heading,
        LEGEND,
        "## Every row",
        rows(results),
        "## Furthest from their targets",
        rows(worst),
        "## By kind of work",
        summary(results),
        "## Checks",
        remarks(results, skipped),
    ]
    return "\n\n".join(sections)
