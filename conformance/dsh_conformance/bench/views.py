"""A benchmark's results as tables and as a growth plot."""

import math

from rich import box
from rich.console import Console
from rich.table import Table

from dsh_conformance.bench.results import Results, Series
from dsh_conformance.report.record import unique
from dsh_conformance.report.terminal import plain
from dsh_conformance.templating import render_template

BAR_WIDTH = 40


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def timing(series: Series | None) -> str:
    if series is None or series.median_seconds is None:
        return "" if series is None else series.note or ""
    return duration(series.median_seconds) + (" once" if series.spread is None else f" ±{series.spread:.0%}")


def cost(series: Series | None) -> str:
    if series is None or not series.samples:
        return ""
    last = series.samples[-1]
    calls = f"{last.listings}/{last.log_reads}/" if series.open_at else ""
    return f"{calls}{max(sample.peak_mib for sample in series.samples):.0f}"


def print_results(results: Results, console: Console) -> None:
    letters = dict(zip(results.subjects, "AB", strict=False))
    for subject, letter in letters.items():
        console.print(plain(f"{letter}: {subject}"))
    is_storage = not any(series.open_at for series in results.series)
    calls = "" if is_storage else "listings of the store / logs read / "
    console.print(f"Medians ± half the range. Cost: {calls}peak MiB.")
    for mode, size in dict.fromkeys((series.open_at, series.sessions) for series in results.series):
        cell = [series for series in results.series if (series.open_at, series.sessions) == (mode, size)]
        headers = [header for letter in letters.values() for header in (letter, "cost")] + ["B÷A"] * (len(letters) - 1)
        table = Table(
            f"{size:,}, {mode or 'stored'}", *headers, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False
        )
        for operation in sorted(
            unique(series.operation for series in cell), key=lambda name: ("search" not in name, name)
        ):
            row = [next((s for s in cell if (s.subject, s.operation) == (name, operation)), None) for name in letters]
            medians = [series.median_seconds for series in row if series and series.median_seconds]
            ratio = [f"{medians[1] / medians[0]:.3g}×"] if len(medians) == 2 else []
            table.add_row(operation, *(plain(text(series)) for series in row for text in (timing, cost)), *ratio)
        console.print(table, "")
    print_growth(results, letters, console, *(("list", "a listing") if is_storage else ("search miss", "a warm miss")))


def print_growth(results: Results, letters: dict[str, str], console: Console, operation: str, title: str) -> None:
    points = [(s, s.median_seconds) for s in results.series if s.operation == operation and s.median_seconds]
    if points:
        console.print(f"Growth of {title} (logarithmic)", style="bold")
        low, high = (math.log(pick(seconds for _, seconds in points)) for pick in (min, max))
        for series, seconds in sorted(points, key=lambda point: (point[0].open_at or "", letters[point[0].subject])):
            bar = "#" * (1 + round((math.log(seconds) - low) / (high - low or 1) * (BAR_WIDTH - 1)))
            console.print(
                f"{letters[series.subject]} {series.open_at or '':13}{series.sessions:7,} {bar} {duration(seconds)}"
            )


def growth_plot(results: Results) -> str:
    """One panel for each operation, both axes logarithmic."""
    timed = [(series, series.median_seconds) for series in results.series if series.median_seconds]
    sizes = sorted({series.sessions for series, _ in timed}) or [1]
    powers = [math.log10(seconds) for _, seconds in timed] or [0]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1

    def x(size: int) -> float:
        return round(math.log(size / sizes[0]) / (math.log(sizes[-1] / sizes[0]) or 1), 3)

    def y(power: float) -> float:
        return round((high - power) / (high - low), 3)

    lines = list(dict.fromkeys((series.subject, series.open_at) for series, _ in timed))
    panels = {
        operation: [
            [
                (x(s.sessions), y(math.log10(seconds)))
                for s, seconds in timed
                if (s.subject, s.open_at, s.operation) == (*line, operation)
            ]
            for line in lines
        ]
        for operation in sorted({series.operation for series, _ in timed})
    }
    x_ticks = [(x(size), f"{size:,}") for size in sizes]
    y_ticks = [(y(power), duration(10.0**power)) for power in range(low, high + 1)]
    return render_template("growth.svg", panels=panels, lines=lines, x_ticks=x_ticks, y_ticks=y_ticks)
