"""How soon a large report can be used, and how large its file is. Its runs are made up, as in the tests."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.lab import Target
from memcurve_report.html import render_report
from tests.report.runs import System, make_run

_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def measure(scratch: Path) -> Iterator[Target]:
    many = [System(f"s{number}", bytes_per_event=100 * number, finds_every=1 + number % 7) for number in range(1, 31)]
    runs = {
        "30 systems": lambda: make_run(many, (100, 1000, 10_000, 100_000)),
        "100,000 questions": lambda: make_run(many[:2], (100_000,), questions=100_000),
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        for name, run in runs.items():
            path = scratch / "report.html"
            path.write_text(render_report([run()]), encoding="utf-8")
            yield Target(f"a report of {name}, in MB", path.stat().st_size / 1e6, 10, "one file")
            yield Target(
                "seconds until it is usable", _opening_s(browser, path), 2, "its first chart answers the pointer"
            )


def _opening_s(browser: Browser, path: Path) -> float:
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.locator("mc-chart > div").first.wait_for()
        return time.perf_counter() - start
