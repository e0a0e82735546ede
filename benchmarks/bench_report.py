"""The size of a report of 30 systems and of one of 100,000 questions, and how soon each can be used in Chromium."""

import random
import shutil
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks.lab import Target
from memcurve_analysis.manifest import Manifest
from memcurve_analysis.measurements import Measurement
from memcurve_analysis.samples import GoldFact, QuerySample, ReturnedHit, Sample
from memcurve_report.html import render_report
from memcurve_results.record import RunRecord
from tests.report.runs import System, make_run

_CLASSES = ("lexical", "semantic", "hybrid", "temporal", "currency", "negation", "provenance", "aggregate")
_RUNS = {"30 systems": (30, (1000, 10_000, 100_000, 1_000_000), 200), "100,000 questions": (2, (100_000,), 100_000)}
"""Systems, stages, and the questions of each stage."""
_READY = {"": ".overview mc-chart > div svg", "view=evidence": ".case .sides li"}
"""By address, what scripts have drawn once that view can be used."""
_OPENINGS = 3
_EVENTS = 100_000


class _Worded:
    """A made-up run whose questions all differ, and get k hits each. Its words are as hard to compress as English."""

    def __init__(self, systems: int, stages: tuple[int, ...], questions: int) -> None:
        made = [System(f"system-{n}", bytes_per_event=100 * (n + 1), finds_every=2 + n % 5) for n in range(systems)]
        self._run: RunRecord = make_run(made, stages, questions=questions, classes=_CLASSES)
        self._chance = chance = random.Random(0)
        words = ["".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 8))) for _ in range(20_000)]
        zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        self._events = [" ".join(chance.choices(words, cum_weights=zipf, k=30)) for _ in range(_EVENTS)]
        self._questions = [" ".join(chance.choices(words, cum_weights=zipf, k=10)) for _ in range(questions)]

    def manifest(self) -> Manifest:
        return self._run.manifest()

    def measurements(self) -> list[Measurement]:
        return self._run.measurements()

    def samples(self, kind: str) -> Iterator[tuple[int, Sample]]:
        for cell, sample in self._run.samples(kind):
            yield cell, self._in_words(sample) if isinstance(sample, QuerySample) else sample

    def _in_words(self, query: QuerySample) -> QuerySample:
        number = int(query.question_id.removeprefix("q"))
        gold = GoldFact(event_ids=["gold"], text=self._events[number % _EVENTS])
        ids = [hit.event_ids[0] for hit in query.hits] + [f"lower{rank}" for rank in range(len(query.hits), query.k)]
        texts = (gold.text if one == "gold" else self._chance.choice(self._events) for one in ids)
        hits = [ReturnedHit(text=text, event_ids=[one]) for one, text in zip(ids, texts, strict=True)]
        return query.model_copy(update={"question": f"{self._questions[number]}?", "gold": [gold], "hits": hits})


def measure(scratch: Path) -> Iterator[Target]:
    page = scratch / "report.html"
    for name, shape in _RUNS.items():
        run, start = _Worded(*shape), time.perf_counter()
        page.write_text(render_report([run]), encoding="utf-8")
        written = f"written in {time.perf_counter() - start:.1f} s"
        del run
        yield Target(f"MB in a report of {name}", page.stat().st_size / 1e6, 10, written)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
            first, evidence = (median(_opening(browser, page, at) for _ in range(_OPENINGS)) for at in _READY)
        detail = f"{first:.2f} s at its first screen, and {evidence:.2f} s at its evidence"
        yield Target(f"seconds until a report of {name} can be used", max(first, evidence), 2, detail)


def _opening(browser: Browser, path: Path, address: str) -> float:
    """In a new context, so that nothing is cached. It ends with the frame after the view is drawn."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.goto(f"{path.as_uri()}#{address}", wait_until="commit")
        page.wait_for_selector(_READY[address], state="attached")
        return float(page.evaluate("new Promise(requestAnimationFrame).then(() => performance.now())")) / 1000
