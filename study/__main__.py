"""`make study` and `make study-pages`. Exits 1 if a part failed, and 2 on bad input."""

import argparse
import sys
from pathlib import Path

from memcurve.cli.common import BAD_INPUT, FAILED, INTERRUPTED
from memcurve.errors import InputError
from memcurve_results.record import ResultsError
from study.layout import Study
from study.measuring.running import Runner


def _measure(study: Study, names: list[str], *, keep_failed: bool) -> int:
    parts = study.choose([name for given in names for name in given.split(",") if name])
    runner = Runner(keep_failed=keep_failed)
    try:
        runner.measure(parts)
    finally:
        print("", *(f"{name}: {outcome}" for name, outcome in runner.outcomes.items()), sep="\n")
        print("\nNext: make study-pages, and commit study/ and README.md.")
    return FAILED if runner.failed else 0


def _write_pages(study: Study) -> int:
    from study.pages.building import write_pages  # Slow to import, and would sit in RAM beside the measuring.

    changed = write_pages(study)
    print(*(f"wrote {path.relative_to(study.root)}" for path in changed) if changed else ["No change."], sep="\n")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m study")
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="holds study/ and plans/study/")
    commands = parser.add_subparsers(dest="command", required=True)
    measure = commands.add_parser("measure", help="run the parts that are not yet kept")
    measure.add_argument("parts", nargs="*", help="all, unless some are named")
    measure.add_argument("--keep-failed", action="store_true", help="publish failed cells as they are")
    commands.add_parser("pages", help="build the pages from the kept measurements")
    given = parser.parse_args()
    try:
        study = Study(given.root.resolve())
        if given.command == "pages":
            return _write_pages(study)
        return _measure(study, given.parts, keep_failed=given.keep_failed)
    except (InputError, ResultsError) as error:
        print(f"study: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


sys.exit(main())
