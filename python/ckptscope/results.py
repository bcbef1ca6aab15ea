"""The report's JSON as typed objects. Its fields keep their names, in snake case."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

if TYPE_CHECKING:
    import pandas

Json: TypeAlias = dict[str, Any]
Severity: TypeAlias = Literal["healthy", "note", "warning", "error"]
Row = TypeVar("Row")


@dataclass(frozen=True)
class NotChecked:
    check: str
    reason: str


@dataclass(frozen=True)
class Verdict:
    severity: Severity
    lines: list[str]
    last_good: int | None
    """The checkpoint to go back to. Like all, it is given as an index of `Report.checkpoints`."""
    not_checked: list[NotChecked]

    def __str__(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    checkpoint: int | None
    tensor: str | None
    node: int | None
    message: str


@dataclass(frozen=True)
class Checkpoint:
    label: str
    run: str
    step: int | None
    loss: float | None
    devices: int | None
    files: list[str]


@dataclass(frozen=True)
class Tensor:
    """Counts are exact, and the other statistics cover the finite values."""

    checkpoint: int
    name: str
    dtype: str
    shape: tuple[int, ...] | None
    nan: int | None
    pos_inf: int | None
    neg_inf: int | None
    zeros: int | None
    min: float | None
    max: float | None
    mean: float | None
    std: float | None
    l2: float | None
    head: list[float] | None
    unreadable: str | None
    """Why it has no statistics."""


@dataclass(frozen=True)
class Delta:
    """How one tensor differs between two checkpoints. An unchanged one has none."""

    before: int
    after: int
    name: str
    change: Literal["changed", "added", "removed", "reshaped", "unmeasured"]
    relation: str | None
    changed_elements: int | None
    max_abs: float | None
    rel_l2: float | None
    cosine: float | None


@dataclass(frozen=True)
class Series:
    run: str
    name: str
    steps: list[int]
    values: list[float]


@dataclass(frozen=True)
class RefusedFile:
    file: str
    message: str


class Table(list[Row]):
    """A list of rows of one type."""

    def __init__(self, row_type: type[Row], entries: Iterable[Json]) -> None:
        self.columns = list(row_type.__annotations__)
        super().__init__(row_of(row_type, entry) for entry in entries)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each entry and a column for each field. Needs pandas."""
        import pandas

        return pandas.DataFrame([vars(row) for row in self], columns=self.columns)


class SeriesTable(Table[Series]):
    def to_pandas(self) -> pandas.DataFrame:
        """A row for each point: `run`, `name`, `step` and `value`. Needs pandas."""
        import pandas

        points = [
            (series.run, series.name, step, value)
            for series in self
            for step, value in zip(series.steps, series.values, strict=True)
        ]
        return pandas.DataFrame(points, columns=["run", "name", "step", "value"])


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    findings: Table[Finding]
    errors: Table[RefusedFile]
    checkpoints: Table[Checkpoint] = field(repr=False)
    tensors: Table[Tensor] = field(repr=False)
    deltas: Table[Delta] = field(repr=False)
    series: SeriesTable = field(repr=False)
    json: Json = field(repr=False)
    """The whole report, as the command prints it."""

    @classmethod
    def from_json(cls, report: Json) -> Report:
        tensors = (
            tensor | {"checkpoint": index}
            for index, checkpoint in enumerate(report["checkpoints"])
            for tensor in checkpoint["tensors"]
        )
        verdict = report["verdict"]
        not_checked = Table(NotChecked, verdict.get("notChecked", ()))
        return cls(
            verdict=row_of(Verdict, verdict | {"notChecked": not_checked}),
            findings=Table(Finding, report["findings"]),
            errors=Table(RefusedFile, report["errors"]),
            checkpoints=Table(Checkpoint, report["checkpoints"]),
            tensors=Table(Tensor, tensors),
            deltas=Table(Delta, changes_in(report["deltas"])),
            series=SeriesTable(Series, report.get("series", ())),
            json=report,
        )

    def to_pandas(self) -> pandas.DataFrame:
        """The tensors, as `tensors.to_pandas()` gives them."""
        return self.tensors.to_pandas()


@dataclass(frozen=True)
class Diff(Report):
    """The report of both sides. Its `deltas` are those from the one side to the other."""

    same: bool

    @classmethod
    def from_json(cls, report: Json) -> Diff:
        deltas = (
            tensor | {"before": pair["from"], "after": pair["to"], "change": tensor["status"]}
            for pair in report["diff"]["comparisons"]
            for tensor in pair["tensors"]
        )
        both = replace(Report.from_json(report), deltas=Table(Delta, deltas))
        return cls(**vars(both), same=report["diff"]["same"])

    def to_pandas(self) -> pandas.DataFrame:
        """The tensors that differ, as `deltas.to_pandas()` gives them."""
        return self.deltas.to_pandas()


def changes_in(intervals: Iterable[Json]) -> Iterator[Json]:
    for interval in intervals:
        ends = {"before": interval["from"], "after": interval["to"]}
        for tensor in interval["tensors"]:
            yield tensor | ends | {"change": "changed"}
        for change in ("added", "removed", "reshaped", "unmeasured"):
            for name in interval[change]:
                yield ends | {"name": name, "change": change}


def number_of(value: float | str) -> float:
    """JSON spells out NaN, the infinities and integers past 2**53."""
    if not isinstance(value, str):
        return value
    return int(value) if value.lstrip("-").isdigit() else float(value)


def numbers_of(values: Iterable[float | str]) -> list[float]:
    return [number_of(value) for value in values]


CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "shape": tuple,
    **dict.fromkeys(("head", "steps", "values"), numbers_of),
    **dict.fromkeys("step loss min max mean std l2 max_abs rel_l2 cosine".split(), number_of),
}


@cache
def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def row_of(row_type: type[Row], entry: Json) -> Row:
    values = {name: entry.get(camel_case(name)) for name in row_type.__annotations__}
    for name, value in values.items():
        if value is not None and name in CONVERSIONS:
            values[name] = CONVERSIONS[name](value)
    return row_type(**values)
