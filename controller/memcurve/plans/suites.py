"""The suites and data sets that a plan can name, and the keys that suites add to its `options`."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, cast, get_args

from pydantic import BaseModel, Field, create_model

from memcurve.errors import InputError
from memcurve_analysis.suites import find_suite, loaded_suite, suite_names
from memcurve_suites.api import Suite
from memcurve_suites.common.options import CommonOptions
from memcurve_workloads.datasets import Published, data_sets, is_downloaded
from memcurve_workloads.scenarios.names import format_of, has_scenario, is_path

SUITES = {name: cast(Suite[Any], find_suite(name)) for name in suite_names()}
"""The built-in ones."""


def chosen_suite(choice: str) -> Suite[Any]:
    """By its name, or by a folder that `load_suite` has been given. Raises ValueError."""
    if suite := SUITES.get(choice) or loaded_suite(Path(choice)):
        return cast(Suite[Any], suite)
    raise ValueError(f"this should be {', '.join(map(repr, SUITES))} or a suite's folder, such as ./mine")


def suites_that(has: Callable[[Suite[Any]], object], joined_by: str = " and ") -> str:
    return joined_by.join(name for name, suite in SUITES.items() if has(suite))


def suite_of_scenario(choice: str) -> str:
    """The suite that has a built-in scenario or category of this name, or else that takes files of its format."""
    for suite in () if is_path(choice) else SUITES.values():
        if suite.scenarios and has_scenario(suite.scenarios, choice):
            return suite.name
    written_in = format_of(Path(choice)) if is_path(choice) else "memcurve"
    return next(name for name, suite in SUITES.items() if written_in in suite.scenario_formats)


def option_keys(suite: Suite[Any]) -> dict[str, Any]:
    """Its keys under `options`, with their types."""
    if suite.options and suite.flat_options:
        return {key: field.rebuild_annotation() for key, field in suite.options.model_fields.items()}
    return {suite.name: suite.options} if suite.options else {}


def own_options(suite: Suite[Any], options: CommonOptions) -> Any:
    given = {key: value for key in option_keys(suite) if (value := getattr(options, key)) is not None}
    if suite.options and suite.flat_options:
        return suite.options(**given)
    return given.get(suite.name) or (suite.options and suite.options())


def with_defaults(suite: Suite[Any], options: CommonOptions) -> CommonOptions:
    """A suite's defaults are written into its plans, so that the manifest has them."""
    own = own_options(suite, options)
    return options.model_copy(update=dict(own) if suite.flat_options else dict.fromkeys(option_keys(suite), own))


def options_model(suite: Suite[Any]) -> type[CommonOptions]:
    """Raises ValueError."""
    if suite.name in SUITES:
        return Options
    if taken := [key for key in option_keys(suite) if key in Options.model_fields or hasattr(Options, key)]:
        raise ValueError(f"the suite's options would stand under {taken[0]}, which is taken. Name it otherwise")
    return _extended(Options, *option_keys(suite).items())


def option_sections(options: type[BaseModel]) -> Iterator[tuple[str, type[BaseModel]]]:
    """Those of its keys that have keys of their own."""
    for key, field in options.model_fields.items():
        kinds = get_args(field.annotation)
        yield from ((key, kind) for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel))


@cache
def _extended(base: type[CommonOptions], *keys: tuple[str, Any]) -> type[CommonOptions]:
    fields: dict[str, Any] = {key: (kind | None, Field(None, exclude_if=lambda own: own is None)) for key, kind in keys}
    return create_model("Options", __base__=base, __doc__="The suite's settings, and those of its workload.", **fields)


Options = _extended(CommonOptions, *(pair for suite in SUITES.values() for pair in option_keys(suite).items()))


DATA_SETS = {file.name: file for data_set in data_sets().values() for file in data_set.files}


def named_data_set(workload: str, folder: Path) -> Published | None:
    """The one that a workload names, unless the folder has a file of that name."""
    return DATA_SETS[workload] if workload in DATA_SETS and not (folder / workload).is_file() else None


def ensure_downloaded(path: Path) -> None:
    """Says how to get a data set that a plan has named. Any other path is left to its reader."""
    for data_set in DATA_SETS.values():
        if path == data_set.path and not is_downloaded(data_set):
            raise InputError(f"{data_set.name} is not in this lab yet. Download it with: memcurve data {data_set.name}")
