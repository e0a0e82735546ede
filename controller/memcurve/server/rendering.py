"""`python -m memcurve.server.rendering WHAT RUN` draws a run's charts or report, or writes its bundle."""

import os
import sys


def main(what: str, run: str) -> None:
    # Before the imports, which are half of the cost. A system may be being measured on this machine.
    os.nice(19)
    from memcurve.bundles.outputs import write_outputs
    from memcurve.home import Home
    from memcurve_report.html import render_charts, render_report
    from memcurve_results.privacy import as_published

    home = Home.from_environment()
    with home.open_database() as database:
        stored = database.run(run)
        if what == "bundle":
            home.make_room(run, home.bundle(run))
            write_outputs(stored, home.bundle(run))
            return
        published = as_published(stored)
        page = render_charts(published) if what == "charts" else render_report([published])
        sys.stdout.buffer.write(page.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
