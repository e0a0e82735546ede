"""The public Python API, through which the command line and the server also work. See docs/python.md."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from io import StringIO
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memcurve.bundles.records import Part, bundle_of, configurations, is_folder, open_record, spelled
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.progress import Progress
from memcurve.terminal import plain_console, shown_progress
from memcurve_analysis.formatting import printable
from memcurve_analysis.manifest import Manifest, RunState
from memcurve_analysis.results import Results
from memcurve_analysis.suites import SuiteError, load_suite
from memcurve_results.record import ResultsError, RunRecord
from memcurve_workloads.model import WorkloadError

# What measures, draws or needs pandas is imported on use, and so is not in memory while cells are measured.
if TYPE_CHECKING:
    from pandas import DataFrame

    from memcurve.bundles.verification import Verification
    from memcurve.plans.plan import Plan
    from memcurve.running.execution import RunResult
    from memcurve_report.comparisons import ComparisonSet
    from memcurve_suites.api import Location

Place = str | PathLike[str]


@contextmanager
def _as_input_errors() -> Iterator[None]:
    """The packages below have errors of their own, and a caller should need to know one."""
    try:
        yield
    except (ResultsError, SuiteError, WorkloadError) as error:
        raise InputError(str(error)) from None


@dataclass(frozen=True, repr=False)
class Run:
    """A run's results, or one system's part of them. Get one from `run` or `load`."""

    _source: str
    """A bundle's folder or zip archive, or an id in the lab."""
    _home: Home | None = None
    _system: str = ""

    @cached_property
    def manifest(self) -> Manifest:
        """Its plan, workload, machine and cells."""
        with self._open() as record:
            return record.manifest()

    @property
    def id(self) -> str:
        return self.manifest.run

    @property
    def state(self) -> RunState:
        """`done` if every cell gave a result."""
        return self.manifest.state

    @property
    def systems(self) -> list[str]:
        """Each as `NAME`, or as `NAME:PARAMS` where it has params."""
        return list(map(spelled, configurations(self.manifest)))

    @property
    def folder(self) -> Path | None:
        """Of its bundle. None where the lab holds the run, but the bundle is gone, and for a zip archive."""
        if self._home:
            return bundle_of(self.manifest, self._home)
        return Path(self._source) if Path(self._source).is_dir() else None

    def __getitem__(self, system: str | type | None) -> "Run":
        """One system's part: by its name or its class, or one point of a sweep as `NAME:PARAMS`."""
        name = system.__name__.strip("_") if isinstance(system, type) else "null" if system is None else str(system)
        chosen = configurations(self.manifest, name)
        return replace(self, _system=spelled(chosen[0]) if len(chosen) == 1 else name or self._system)

    def __iter__(self) -> Iterator[str]:
        return iter(self.systems)

    def frame(self) -> "DataFrame":
        """The rows of measurements.csv, with a further column for each key of `slice` and `params`."""
        from memcurve.bundles.frames import measurements_frame

        with self._open() as record:
            return measurements_frame(record)

    def questions(self) -> "DataFrame":
        """A row for each question, system, repeat and stage, with its gold, its hits and its scores."""
        from memcurve.bundles.frames import questions_frame

        with self._open() as record:
            return questions_frame(record)

    def report(self, path: Place | None = None, format: str | Iterable[str] = ()) -> Path:
        """Writes as `memcurve report --out PATH --format FORMAT` does, and gives the file, or the folder of several."""
        from memcurve.bundles.reports import write_report

        with self._open() as record:
            # A part's page must not pass for that of the bundle.
            usual = None if self._home or self._system else self.folder
            return write_report([record], _listed(format), Path(path).expanduser() if path else None, usual)[0]

    def recording(self, path: Place) -> Path:
        """Writes its systems' own model calls, which the lab that ran it has, to a new file for `run(replay=path)`."""
        from memcurve.bundles.recording_export import write_recording

        home, file = self._home or Home.from_environment(), Path(path).expanduser()
        with _as_input_errors(), home.open_database() as database:
            write_recording(database.run(self.id).manifest(), home, file)
        return file

    def verify(self, root: str | None = None) -> "Verification":
        """Checks the whole bundle as `memcurve verify` does. The result is true if it holds, and lists any faults."""
        from memcurve.bundles.verification import verify_bundle

        if not (bundle := self.folder if self._home else Path(self._source)):
            raise InputError(f"The bundle of run {self.id} is not where it was written. Load it by its folder.")
        with _as_input_errors():
            return verify_bundle(bundle, root)

    def __repr__(self) -> str:
        return f"<{self._title}>"

    def __str__(self) -> str:
        from memcurve_report.terminal import summary_text

        return self._summary(summary_text) + self._title

    def _repr_html_(self) -> str:
        from memcurve_report.terminal import summary_html

        return f"{self._summary(summary_html)}<p>{escape(self._title)}</p>"

    @property
    def _title(self) -> str:
        return printable(f"Run {self.id}, {self.state}: {', '.join(self.systems)}")

    def _summary(self, draw: Callable[[Results, Path], str]) -> str:
        with self._open() as record:
            return draw(Results(record.manifest(), record.measurements(), record.samples), self.folder or Path())

    @contextmanager
    def _open(self) -> Iterator[RunRecord]:
        with _as_input_errors(), ExitStack() as stack:
            record = open_record(self._source, stack, self._home)
            yield Part(record, self._system) if self._system else record


@_as_input_errors()
def load(run: Place, *, suite: Place | None = None) -> Run:
    """The run in a bundle's folder or zip archive, or with an id in this lab. A changed bundle is refused.

    `suite` is the folder of its suite, if that is neither built in nor known to this lab. Its code is run.
    """
    if suite:
        load_suite(Path(suite))
    name = str(Path(run).expanduser()) if fspath(run).startswith("~") else fspath(run)
    if isinstance(run, PathLike) or is_folder(name):
        found = Run(str(Path(name).absolute()))
    else:
        found = Run(name, Home.from_environment())
    found.manifest  # noqa: B018 - what is wrong with it is raised now
    return found


def run(plan: Place | None = None, *, progress: bool = True, **keys: Any) -> Run:
    """Measures systems, and writes a bundle with a report. `keys` are a plan's, and override those of the file.

    `workload` and `questions` may be DataFrames.

    Raises InputError before anything starts, CutShortError if the lab's own disk or database fails, and
    KeyboardInterrupt once an interrupted run is saved. A run in which a system failed is returned, with that state.
    """
    from memcurve.plans.kept import classes_of
    from memcurve.plans.keys import KeySource
    from memcurve.running.run import new_run_id

    if not isinstance(plan, str | PathLike | None):
        raise InputError("plan: this is a file's path. Give keys by name, as in memcurve.run(systems=['sqlite-fts']).")
    run_id, shown = new_run_id(), shown_progress() if progress else Progress()
    with classes_of(Home.from_environment(), run_id) as classes:
        source = KeySource(Path(plan).expanduser() if plan else None, keys, classes, shown)
        with _as_input_errors():
            whole = source.plan()
        ended = load(measure(whole, source.place, shown, run_id=run_id).out)
    if ended.state == "cancelled":
        raise KeyboardInterrupt(f"What was measured is kept: memcurve.load({ended.id!r}), or `memcurve resume`.")
    return ended


@_as_input_errors()
def measure(
    plan: "Plan",
    place: Callable[["Location"], str],
    progress: Progress,
    *,
    run_id: str | None = None,
    labelled_only: bool = False,
) -> "RunResult":
    """Runs a checked plan, here or on its server. `place` says where a person finds a value of the plan."""
    from memcurve.plans.candidates import resolve_candidates
    from memcurve.running.run import run_plan

    if plan.server:
        from memcurve.remote.client import run_on_server

        return run_on_server(plan, place, progress)
    candidates, home = resolve_candidates(plan, place), Home.from_environment()
    return run_plan(plan, candidates, home, progress, run_id=run_id, labelled_only=labelled_only)


def _listed(given: object) -> list[str]:
    return [str(one) for one in given] if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Whether B is better or worse than A, by each metric. It prints as a table."""

    _compared: "ComparisonSet"

    @property
    def passed(self) -> bool:
        """Whether it keeps every rule of `fail_on`."""
        return self._compared.passed

    def frame(self) -> "DataFrame":
        """A row for each pair of systems, stage and metric, with the keys of `memcurve compare --format json`."""
        return self._frame("figures")

    def questions(self) -> "DataFrame":
        """A row for each question that B won or lost, by recall or by its answer."""
        return self._frame("questions")

    def _frame(self, part: str) -> "DataFrame":
        from memcurve.bundles.frames import comparison_frame
        from memcurve_report.comparisons import render_json

        return comparison_frame(json.loads(render_json(self._compared)), part)

    def show(self, format: str = "table", *, every_metric: bool = False) -> None:
        """Prints it as `table`, `markdown` or `json`."""
        from memcurve.bundles.comparing import print_comparisons

        print_comparisons(self._compared, plain_console(), format, every_metric=every_metric)

    def __repr__(self) -> str:
        from memcurve.bundles.comparing import print_comparisons

        print_comparisons(self._compared, plain_console(file=(text := StringIO())), "table", every_metric=False)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        from memcurve_report.comparisons import render_html

        return render_html(self._compared)


@_as_input_errors()
def compare(
    a: Run | Place,
    b: Run | Place,
    *,
    fail_on: str | Sequence[str] = (),
    stages: int | str | Sequence[int | str] = (),
    agents: int | str | Sequence[int | str] = (),
) -> Comparison:
    """Judges `b` against the baseline `a`, as `memcurve compare` does. Each is a `Run`, a part of one, or its name."""
    from memcurve.bundles.comparing import compare_runs

    first, second = (f"{one._source}:{one._system}" if isinstance(one, Run) else fspath(one) for one in (a, b))
    return Comparison(compare_runs(first, second, None, _listed(fail_on), _listed(stages), _listed(agents)))
