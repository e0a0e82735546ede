"""`memcurve import`."""

from memcurve.cli.commands.verify import Folder, Root
from memcurve.cli.exits import explaining
from memcurve.cli.suite_option import SuiteFolders


def command(folder: Folder, root: Root = None, suite: SuiteFolders = None) -> None:
    """Verify a bundle, and put its run into this lab."""
    from memcurve.bundles.importing import import_bundle
    from memcurve.cli.verdicts import verify_or_exit
    from memcurve.home import Home
    from memcurve_results.record import ResultsError

    with explaining(ResultsError):
        verify_or_exit(folder, root)
        run, is_new = import_bundle(folder, Home.from_environment())
    print(f"Imported run {run}." if is_new else f"Run {run} is in this lab already.")
