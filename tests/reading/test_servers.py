"""Reading with models on servers that think, refuse, fail or change."""

import json
import shutil
from collections import Counter

import pytest

from memcurve.bundles import outputs
from memcurve.choosing.estimate import estimate_plan
from memcurve.cli.dry_run import _of_models
from memcurve.errors import CutShortError
from memcurve.home import Home
from memcurve.models.chat_setup import note_spending, start_chats
from memcurve.models.chats import SpendingCapError
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Models
from memcurve.plans.source import checked_plan
from memcurve.progress import Progress
from memcurve.running.read_again import read_again
from memcurve.running.run import run_plan
from memcurve_analysis.samples import ChatSpending
from memcurve_results.bundle import Bundle
from memcurve_suites.common.chat import NoReplyError
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.question_writing import write_question
from memcurve_suites.common.reading.judge import Judge
from memcurve_suites.common.reading.reader import Reader
from tests.lab import ROOT
from tests.models.chat_upstream import chat_upstream, completion, error
from tests.models.chatting import caller, upstream  # noqa: F401
from tests.reading.asked import GOLD, answer, rows_of, task

# ruff: noqa: F811 - fixtures are imported by name

TRIAL, QUESTIONS = "Say OK.", 10


class Model:
    """Thinks for so many tokens, and then says what `says` gives for the last message."""

    def __init__(self, upstream, says=lambda _: "Porto", *, thinks=0, aloud=False, over_the_trial=True):
        self.says, self.thinks, self.aloud, self.over_the_trial = says, thinks, aloud, over_the_trial
        self.asked, self.url = Counter(), upstream.url
        upstream.reply_to = self.reply_to

    def reply_to(self, path, headers, body):
        prompt = body["messages"][-1]["content"]
        text, thinks = "OK", self.thinks * self.over_the_trial
        if prompt != TRIAL:
            self.asked[prompt] += 1
            text, thinks = self.says(prompt), self.thinks
        if not isinstance(text, str):
            return text
        if thinks < body["max_tokens"]:
            return completion(f"Hm.</think>{text}" if thinks and self.aloud else text, 999, thinks + 2)
        _, _, cut = completion("Yes, Porto may be it, but" if self.aloud else None, 999, body["max_tokens"])
        cut["choices"][0]["finish_reason"] = "length"
        return 200, {}, cut


def read(chat, question="Where?", **options):
    return Reader(chat, ReadingOptions(mode="plain", **options)).answer(task(GOLD, question=question), 0)


@pytest.mark.parametrize("aloud", [False, True])
@pytest.mark.parametrize("over_the_trial", [False, True])
def test_a_model_that_thinks_is_given_room_by_default(caller, upstream, aloud, over_the_trial):
    model = Model(upstream, thinks=3000, aloud=aloud, over_the_trial=over_the_trial)
    chat = caller.use_server(upstream).reader()
    answers = [read(chat, question) for question in ("Where?", "And where?")]
    assert [(one.answer, one.completion_tokens) for one in answers] == [("Porto", 3002)] * 2
    assert list(model.asked.values()) == [1 if over_the_trial else 2, 1]
    assert caller.control.chat.adaptations()["reader"] == ["room to think"]


def test_the_judge_and_the_writer_of_questions_may_think_too(caller, upstream):
    model = Model(upstream, lambda _: "yes", thinks=3000)
    chat = caller.use_server(upstream, window=4096).reader()
    assert Judge(chat, ReadingOptions()).verdict(answer("Porto", task(GOLD))).accepted
    model.says = lambda _: "Question: Where is the depot?\nAnswer: Porto"
    assert write_question(chat, GOLD.text) == ("Where is the depot?", "Porto")


@pytest.mark.parametrize("aloud", [False, True])
@pytest.mark.parametrize("max_tokens", [None, 64])
def test_a_reply_that_is_cut_off_is_paid_for_once_and_is_no_answer_or_verdict(caller, upstream, aloud, max_tokens):
    model = Model(upstream, thinks=10**6, aloud=aloud)
    chat = caller.use_server(upstream).reader()
    verdict = Judge(chat, ReadingOptions(max_tokens=max_tokens)).verdict(answer("Porto", task(GOLD)))
    assert read(chat, max_tokens=max_tokens).unread == verdict.unread == "cut_off"
    assert list(model.asked.values()) == [1, 1]
    with pytest.raises(NoReplyError):
        write_question(chat, GOLD.text)


def test_thinking_stops_at_the_cap(caller, upstream):
    Model(upstream, thinks=10**6)
    with pytest.raises(SpendingCapError):
        read(caller.use_server(upstream, cap={"tokens": 5000}).reader())
    assert caller.control.chat.spent().paid.completion_tokens < 5000


@pytest.mark.parametrize(
    "refusal",
    [error(400, "no"), error(400, "no", code="content_filter"), error(403, "flagged"), error(500, "choked")],
)
def test_a_prompt_that_is_always_refused_is_left_out_of_the_figures(caller, upstream, refusal):
    Model(upstream, lambda prompt: refusal if "Why" in prompt else "Porto")
    chat = caller.use_server(upstream).reader()
    row = rows_of([read(chat), read(chat, "Why?").model_copy(update={"place": 1})])["all", "answer_accuracy"]
    assert (row.value, row.n) == (1, 1) and "1 left out" in row.note


def test_a_runs_own_spending_outlasts_the_cache_when_nodes_spent_too(caller):
    manifest = Bundle(ROOT / "tests/fixtures/format-1/bundle").manifest()
    manifest.cells[0].node_spending = {"node": ChatSpending(paid={"calls": 30}, requests=30)}
    manifest.chat_spending = ChatSpending(paid={"calls": 50}, requests=50)
    models = Models.model_validate({"reader": "scripted"})
    manifest.chat_models = start_chats(caller.gateway, models, "clustered", Progress(), ["reader"], manifest)
    note_spending(manifest, caller.gateway)
    assert manifest.chat_spending.paid.calls == 50 + 1


class Read:
    """A run that a model on a server has read and judged, rightly."""

    def __init__(self, folder, upstream):
        (folder / "home").mkdir()
        self.home, self.model = Home(folder / "home"), Model(upstream, self.rightly)
        events = [{"id": f"e{n}", "text": f"Depot {n} is in Porto."} for n in range(QUESTIONS)]
        asked = [{"question": f"Where is depot {n}?", "answer": "Porto", "evidence": [f"e{n}"]} for n in range(10)]
        for name, rows in (("events", events), ("questions", asked)):
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        written = {
            "systems": ["gold-evidence", "no-memory"],
            "workload": "events.jsonl",
            "questions": "questions.jsonl",
            "models": {"reader": f"first={upstream.url}", "judge": f"first={upstream.url}"},
            "options": {"reading": {"mode": "plain"}},
        }
        self.plan = checked_plan(written, folder)
        self.first = run_plan(self.plan, resolve_candidates(self.plan, str), self.home, Progress())

    @staticmethod
    def rightly(prompt):
        return "yes" if "proposed" in prompt else "Porto"

    def again(self, says, thinks=0, **models):
        self.model.says, self.model.thinks = says, thinks
        named = {role: one if isinstance(one, dict) else f"{one}={self.model.url}" for role, one in models.items()}
        given = checked_plan({"systems": ["null"], "models": named}, self.home.root)
        return read_again(self.first.manifest.run, given, None, None, self.home, Progress())

    def held(self):
        with self.home.open_database() as database:
            stored = database.run(self.first.manifest.run)
            kept = stored.manifest(), stored.measurements(), [*stored.samples("answer"), *stored.samples("verdict")]
        return kept, {file.name: file.read_bytes() for file in self.first.out.iterdir()}


@pytest.fixture(scope="module")
def read_once(tmp_path_factory):
    with chat_upstream() as server:
        run = Read(tmp_path_factory.mktemp("read"), server)
        shutil.copytree(run.home.root, run.home.root.with_name("copy"))
        yield run


@pytest.fixture
def run(read_once):
    shutil.rmtree(read_once.home.root)
    shutil.copytree(read_once.home.root.with_name("copy"), read_once.home.root)
    read_once.model.asked.clear()
    return read_once


def accuracy(result, metric="answer_accuracy"):
    return next(row for row in result.measurements if (row.metric, row.slice) == (metric, "all"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("role", "says", "thinks", "window", "reason"),
    [
        ("reader", error(400, "no such format"), 0, None, "no such format"),
        ("judge", error(400, "no such format"), 0, None, "no such format"),
        ("reader", "Porto", 10**6, None, "options.reading.max_tokens"),
        ("reader", "Porto", 0, 1100, "does not fit"),
    ],
)
def test_a_new_reading_that_fails_leaves_the_earlier_one(run, role, says, thinks, window, reason):
    before, model = run.held(), {"name": "second", "url": run.model.url, "window": window}
    with pytest.raises(CutShortError, match=f"{reason}.*are kept"):
        run.again(lambda _: says, thinks, **{role: model})
    assert run.held() == before
    assert not thinks or run.model.asked.total() == 5


@pytest.mark.slow
def test_an_interrupted_new_reading_leaves_the_earlier_one_and_pays_for_nothing_twice(run):
    before, answered = run.held(), Counter()

    def says(prompt, until=10**6):
        if answered.total() == until:
            return error(503, "down")
        answered[prompt] += 1
        return "no" if "proposed" in prompt else "Faro"

    with pytest.raises(CutShortError, match="are kept"):
        run.again(lambda prompt: says(prompt, until=QUESTIONS + 15), reader="second")
    assert run.held() == before and accuracy(run.first).value == 1
    second = run.again(says, reader="second")
    assert accuracy(second).value == accuracy(second, "judge_accuracy").value == 0
    assert set(answered.values()) == {1} and Bundle(second.out).manifest().chat_models["reader"].name == "second"


@pytest.mark.slow
def test_a_bundle_that_cannot_be_written_again_stays_whole_and_the_next_try_asks_nothing(run, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    _, before = run.held()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(outputs, "draw_report", full_disk)
        run.again(run.rightly, reader="second")
    assert run.held()[1] == before
    run.model.asked.clear()
    assert Bundle(run.again(run.rightly, reader="second").out).manifest().chat_models["reader"].name == "second"
    assert not run.model.asked


@pytest.mark.slow
def test_another_model_under_the_same_name_reads_for_itself(run):
    assert accuracy(run.again(lambda prompt: "no" if "proposed" in prompt else "Faro", reader="first")).value == 0


@pytest.mark.slow
def test_one_refused_prompt_does_not_hold_up_a_reading(run):
    second = run.again(lambda text: error(400, "no") if "depot 3?" in text else run.rightly(text), reader="second")
    for metric in ("answer_accuracy", "judge_accuracy"):
        assert (accuracy(second, metric).value, accuracy(second, metric).n) == (1, QUESTIONS - 1)
    assert second.manifest.state == "done"


@pytest.mark.slow
def test_the_estimate_counts_thinking_as_the_lab_has_seen_it_or_else_names_it(run):
    plan = run.plan.model_copy(update={"models": Models.model_validate({"reader": f"second={run.model.url}"})})

    def estimated():
        return " ".join(_of_models(plan, estimate_plan(plan, resolve_candidates(plan, str), run.home, Progress())))

    assert "If it thinks, as most models do, add about 10,000 reply tokens" in estimated()
    assert run.again(run.rightly, 2000, reader="second").manifest.chat_models["reader"].adapted == ["room to think"]
    assert "40,000 reply tokens" in estimated() and "If it thinks" not in estimated()
