"""What a benchmark has measured."""

from statistics import median
from typing import Literal

from pydantic import BaseModel, computed_field

from dsh_conformance.bench.sampling import Sample
from dsh_conformance.modes import Mode


class Series(BaseModel):
    """One operation of one subject, in one mode, on one store."""

    subject: str
    open_at: Mode | None  # None for storage, whose samples count no listings or reads.
    sessions: int
    operation: str
    samples: list[Sample] = []
    note: str | None = None  # Why there is no sample.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def median_seconds(self) -> float | None:
        return median(sample.seconds for sample in self.samples) if self.samples else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def spread(self) -> float | None:
        """Half the range, as a share of the median."""
        times = [sample.seconds for sample in self.samples]
        return (max(times) - min(times)) / 2 / median(times) if len(times) > 1 else None


class Results(BaseModel):
    schema_version: Literal[1] = 1
    dsh: str
    subjects: list[str]
    series: list[Series] = []

    def of(self, subject: str, open_at: Mode | None, sessions: int, operation: str) -> Series:
        key = (subject, open_at, sessions, operation)
        for series in self.series:
            if (series.subject, series.open_at, series.sessions, series.operation) == key:
                return series
        self.series.append(Series(subject=subject, open_at=open_at, sessions=sessions, operation=operation))
        return self.series[-1]
