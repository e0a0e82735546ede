import pytest
from typer.testing import CliRunner

from memcurve.choosing.estimate import estimate_plan
from memcurve.cli import app
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.models.samples import chat_samples
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.source import checked_plan
from memcurve.progress import Progress
from memcurve.running.run import run_plan
from memcurve_adapters.manifest import packaged_systems
from memcurve_analysis.manifest import ChatRecord
from memcurve_analysis.measurements import at_once
from tests.estimate.planted_runs import manifest_of, row
from tests.models.chat_upstream import chat_upstream, completion

AGENTS = ["--suite", "agents", "--agents", "1,10", "--events-per-agent", "20"]


@pytest.fixture
def dry_run(tmp_path, monkeypatch):
    def call(*flags):
        result = CliRunner().invoke(app, ["run", "--system", "sqlite-fts", "--dry-run", *flags])
        assert result.exit_code == 0, result.output
        return " ".join(result.output.split())

    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path))
    return call


def test_the_small_run_that_it_suggests_is_one_that_the_suite_takes(dry_run):
    dry_run(
        *AGENTS[:2], *dry_run(*AGENTS, "--system", "supersede").partition("such as ")[2].partition(", gives")[0].split()
    )


def test_the_load_suites_trials_are_not_said_to_be_left_out(dry_run):
    assert "not counted" not in dry_run("--suite", "load", "--stages", "100")


def test_an_agents_runs_disk_is_taken_from_its_fit(dry_run):
    manifest = manifest_of("earlier", "agents")
    figures = {"ingest_events_per_s": 1000, "disk_bytes_per_agent": 700_000}
    with Home.from_environment().open_database() as database:
        rows = [row(manifest, metric, value, agents=100, events=20) for metric, value in figures.items()]
        database.create_run(manifest).add_measurements(rows)
    assert " 7 MB " in dry_run(*AGENTS)


def least_difference(told):
    return float(told.partition(" systems: ")[2].split()[0])


def test_the_default_questions_tell_a_twentieth_of_recall_and_more_systems_tell_less(dry_run):
    others = ("file-jsonl", "sqlite-btree", "null")
    three = dry_run("--stages", "10k", *(flag for name in others for flag in ("--system", name)))
    assert "among 3 systems" in three and "Telling 0.05 takes" not in three
    assert least_difference(dry_run("--stages", "10k")) < least_difference(three) <= 0.05


def test_a_stage_with_too_few_questions_is_said_not_to_tell_as_much(dry_run):
    told = dry_run("--stages", "300")
    assert least_difference(told) > 0.05 and "Telling 0.05 takes" in told


def test_a_plan_with_a_reader_asks_no_more_than_200_questions_unasked(dry_run):
    assert "Questions for each: 200." in dry_run("--stages", "1k", "--reader", "scripted")


def test_a_system_that_has_not_run_here_has_the_studys_rates_at_the_plans_size(dry_run):
    small, large = (dry_run("--stages", size, "--queries", "100") for size in ("1k", "30k"))
    assert "the study, at 1,000,000 events" in small and "another machine" in small and "Assumed" not in small
    seconds = [float(told.partition("Time: about ")[2].partition(" s,")[0]) for told in (small, large)]
    assert seconds[0] + 3 < seconds[1] < 30


def test_a_products_tokens_come_from_its_sample(dry_run):
    told = dry_run("--system", "mem0-extract", "--stages", "100", "--chat", "m=http://127.0.0.1:1/v1")
    assert "from a sample of mem0-extract" in told and "about 100 calls, 800,000 prompt" in told
    assert "3 min with 1 at a time, going by an assumed 2 s a call" in told


@pytest.mark.parametrize(("flags", "calls"), [(["--stages", "40"], 40), (["--stages", "1k", "--untimed"], 60)])
def test_a_product_that_takes_sessions_pays_a_call_for_each_single_write(dry_run, flags, calls):
    told = dry_run("--system", "llamaindex-extract", "--chat", "m=http://127.0.0.1:1/v1", *flags)
    assert f"about {calls} calls" in told


def test_a_models_time_comes_from_its_last_run_at_the_concurrency_that_it_reached(dry_run):
    manifest = manifest_of("earlier", "scaling")
    model = {"identity": "", "backend": "openai", "device": "remote", "window": None, "tokenizer": ""}
    manifest.chat_models = {"reader": ChatRecord(name="m", scripted=False, **model)}
    figures = {"chat_s": 10, "chat_prompt_tokens": 1000}
    with Home.from_environment().open_database() as database:
        rows = [row(manifest, *figure, events=20, slice="phase=read", facts=at_once(5)) for figure in figures.items()]
        database.create_run(manifest).add_measurements(rows)
    assert "with 5 at a time, going by run earlier" in dry_run("--stages", "100", "--reader", "m=http://127.0.0.1:1/v1")


def test_each_sample_is_of_the_version_that_is_packaged():
    systems = packaged_systems()
    stale = [name for name, sample in chat_samples().items() if sample.version != systems[name].product.version]
    assert chat_samples() and not stale, f"Run: python -m tests.products.chat_sample {' '.join(stale)}"


def test_a_window_that_a_products_prompts_do_not_fit_is_refused(tmp_path):
    def estimated(window):
        models = {"chat": {"name": "scripted", "window": window}}
        plan = checked_plan({"systems": ["mem0-extract"], "stages": [100], "models": models}, tmp_path)
        return estimate_plan(plan, resolve_candidates(plan, str), Home(tmp_path), Progress())

    assert estimated(16_384).tokens("chat").replies == 100
    with pytest.raises(InputError, match=r"mem0-extract needs a window of at least 8,\d{3} tokens .* has 8,192"):
        estimated(8192)


@pytest.mark.slow
def test_a_window_that_the_server_states_is_refused_before_the_product_is_installed(tmp_path):
    with chat_upstream() as upstream:
        upstream.pages["/v1/models"] = {"data": [{"id": "m", "max_model_len": 4096}]}
        upstream.script = [completion("OK")]
        written = {"systems": ["mem0-extract"], "stages": [100], "models": {"chat": f"m={upstream.url}"}}
        plan = checked_plan(written, tmp_path)
        with pytest.raises(InputError, match="m has 4,096"):
            run_plan(plan, resolve_candidates(plan, str), Home(tmp_path), Progress())
