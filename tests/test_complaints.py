"""The complaints of methodology/complaints.md that no other test holds."""

import json
import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from memcurve_adapters.manifest import packaged_systems
from memcurve_analysis.reading.tasks import Passage
from memcurve_analysis.samples import ModelSample
from memcurve_analysis.tokens import count_tokens
from memcurve_suites.common import storing as writing
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.reader import Reader
from memcurve_workloads.opening import open_workload
from tests.analysis.test_figures import figures, query
from tests.lab import ROOT, Lab, planted
from tests.reading.asked import Parrot, task
from tests.workloads.files.samples import locomo_question, locomo_sample

PAGE = (ROOT / "methodology/complaints.md").read_text()
ROWS = re.findall(r"^\| (\d+) \|(.*)", PAGE, re.MULTILINE)


def test_every_complaint_names_a_test():
    assert [int(number) for number, _ in ROWS] == list(range(1, 26))
    assert not [number for number, row in ROWS if "::test_" not in row]


def test_every_test_that_the_page_names_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", PAGE)
    assert len(named) == PAGE.count("::test_")
    assert not [name for file, name in named if f"def {name}(" not in (ROOT / "tests" / file).read_text()]


def test_an_edited_locomo_never_passes_for_the_official_file(tmp_path):
    path = tmp_path / "locomo10.json"
    path.write_text(json.dumps([locomo_sample(locomo_question("D2:1", answer="blue"))]))
    with closing(open_workload(path, None, tmp_path)) as workload:
        assert workload.provenance.details["official_file"] == "no"


def test_one_enormous_hit_is_counted_whole_as_context():
    text = "the port is 8080. " * 20_000
    rows = figures(query("gold", text=text))
    assert rows["context_bytes_p50"].value == len(text)
    assert rows["context_tokens_p50"].value == count_tokens(text) >= 80_000


def test_answering_everything_earns_no_more_for_abstention_than_silence():
    rows = figures(*[query("gold")] * 9, query("any", gold=[], answerable=False))
    assert (rows["abstention_accuracy"].value, rows["false_retrieval_rate"].value) == (0.5, 1)


def test_model_tokens_are_given_by_phase_with_their_texts_and_unknown_is_not_zero():
    usual = {"stage": 100, "calls": 1, "cache_misses": 0, "model_s": 0, "cut_texts": 0, "gateway_ram_bytes": None}
    metered = [
        ModelSample(phase="ingest", texts=80, tokens=900, **usual),
        ModelSample(phase="query", texts=20, tokens=None, **usual),
    ]
    ingest, whole = (figures(*metered, slice=name)["embedding_tokens"] for name in ("phase=ingest", "all"))
    assert (ingest.value, ingest.n) == (900, 80)
    assert (whole.value, whole.outcome) == (None, "not_measurable")


def test_every_product_declares_how_it_gets_an_events_time_as_its_adapter_does():
    # Under mcp and http, the plan's mapping decides.
    products = [one for one in packaged_systems().values() if one.product and one.folder.name not in ("mcp", "http")]
    assert not [one.name for one in products if not one.event_time]
    for folder in {one.folder for one in products}:
        source = "".join(file.read_text() for file in folder.glob("*.py"))
        hands_over = re.search(
            r"\b(event|one|group\[-?\d\])\.time\b|labels\(event\)|event\.model_dump|event_row|SqliteEvents", source
        )
        assert bool(hands_over) == any(one.event_time != "none" for one in products if one.folder == folder), folder


def test_the_reader_is_told_the_day_on_which_yesterday_was_said():
    model, said = Parrot("7 May 2023"), Passage("I moved house yesterday.", "2023-05-08T13:56:00Z", ["gold-id"])
    Reader(model, ReadingOptions(mode="plain")).answer(task(said), 0)
    assert re.search(r"8 May 2023.*moved house yesterday", model.prompts[0][-1]["content"])


@pytest.mark.parametrize("refusals", [0, 3])
def test_settling_never_sleeps_after_success_and_tells_its_pause(refusals, monkeypatch):
    replies, pauses = iter([False] * refusals + [True]), []
    monkeypatch.setattr(writing.time, "sleep", pauses.append)
    client = SimpleNamespace(settle=lambda agent: SimpleNamespace(reply=SimpleNamespace(settled=next(replies))))
    cell = SimpleNamespace(client=client, info=SimpleNamespace(capabilities=["settle"]))
    wait = writing.settle(cell, ["agent"], limit_s=60)
    assert (len(pauses), wait.poll_s) == (refusals, max(pauses, default=0))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    events, questions = lab.folder / "events.csv", lab.folder / "questions.csv"
    events.write_text("id,time,text\na,2023-05-08T13:56:00Z,I moved house yesterday.\n")
    questions.write_text("question,evidence,time\nWhen did I move?,a,2023-06-01T10:00:00Z\n")
    (lab.folder / "user").mkdir()
    lab.env["HOME"] = str(lab.folder / "user")
    system = planted("homely", fault="write-to-home", transcript=str(lab.folder / "transcript"))
    finished = lab.run(systems=[system], workload=str(events), questions=str(questions), stages=None, repeats=2)
    assert finished.status == 0, finished.output
    return finished


@pytest.mark.slow
def test_an_events_own_time_and_the_askers_reach_the_system(finished):
    told = (finished.out.parent / "transcript").read_text()
    assert re.search(r"moved house yesterday.*2023-05-08T13:56:00Z", told)
    assert re.search(r"When did I move.*datetime\(2023, 6, 1, 10, 0", told)


@pytest.mark.slow
def test_a_store_in_the_home_folder_starts_empty_in_each_cell_and_is_not_the_users(finished):
    first, second = (finished.value("homely", "disk_bytes", repeat=repeat) for repeat in (1, 2))
    assert first == second > 0
    assert not (finished.out.parent / "user/store").exists()
