"""`memcurve questions`."""

import json
from contextlib import closing

import pytest

from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.question_file import _no_formula, write_questions
from memcurve_suites.common.question_writing import write_question
from memcurve_workloads.opening import open_workload
from tests.lab import ROOT
from tests.models.chat_upstream import completion

TEXTS = {"ana": ["The boiler is in the basement", "ok", "Rex eats at seven"], "bo": ["The van is parked in Porto"]}


def plan_of(events, **more):
    return Plan.model_validate({"systems": ["null"], "workload": str(events), "models": {"reader": "scripted"}} | more)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mine.jsonl", "mine.csv"])
def test_written_questions_lead_back_to_their_events_and_are_marked(lab, name):
    events, out = lab.folder / "events.jsonl", lab.folder / name
    rows = [{"agent": who, "id": f"e {n}", "text": text} for who in TEXTS for n, text in enumerate(TEXTS[who])]
    events.write_text("\n".join(map(json.dumps, rows)))
    finished = lab.memcurve("questions", events, "--reader", "scripted", "--out", out)
    assert finished.status == 0 and "3 of 4 events" in finished.output and "stand-in" in finished.output
    with closing(open_workload(events, out, lab.folder / "scratch")) as workload:
        golds = {
            (q.history, q.gold[0].positions, q.answer_parts, q.question_class) for q in workload.questions(3, None)
        }
    expected = [(0, (0,), ("basement",)), (0, (2,), ("seven",)), (1, (0,), ("parked",))]
    assert golds == {(*gold, "model-labelled") for gold in expected}
    _, _, notes = prepare_inputs(plan_of(events, questions=str(out)), lab.folder / "scratch", Progress())
    assert "written by a model" in notes[-1]
    assert not any(b"basement" in file.read_bytes() for file in lab.folder.glob("home/cache/*/chat/*"))


@pytest.mark.slow
@pytest.mark.parametrize("export", [False, True])
def test_questions_are_written_on_a_chat_log_and_on_an_export(lab, export):
    said = [text for texts in TEXTS.values() for text in texts]
    messages = [{"sender": "human", "text": text} if export else {"role": "user", "content": text} for text in said]
    log, out = lab.folder / "conversations.json", lab.folder / "asked.csv"
    log.write_text(json.dumps([{"chat_messages" if export else "messages": messages}]))
    assert lab.memcurve("questions", log, "--reader", "scripted", "--out", out).status == 0
    with closing(open_workload(log, out, lab.folder / "scratch")) as workload:
        assert workload.provenance.kind == "chat"
        golds = {(question.gold[0].text, *question.answer_parts) for question in workload.questions(4, None)}
    assert golds == {(said[0], "basement"), (said[2], "seven"), (said[3], "parked")}


def test_an_answer_that_the_event_does_not_hold_is_sent_back(caller, upstream):
    chat = caller.use_server(upstream).reader()
    replies = [
        "Question: Where?\nAnswer: Lisbon",
        "Question: In Porto?\nAnswer: Porto",
        "**Question:** Where?\n**Answer:** Porto.",
    ]
    upstream.script = list(map(completion, replies))
    assert write_question(chat, "The van is in Porto") == ("Where?", "Porto")
    assert "not copied from the note" in upstream.requests[2][2]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("events", "out", "cause"),
    [("events.csv", "there.csv", "your edits"), ("events.csv", "a.txt", "jsonl")],
)
def test_bad_input_is_refused_before_any_model_is_called(tmp_path, events, out, cause):
    (tmp_path / "there.csv").write_text("edited")
    with pytest.raises(InputError, match=cause):
        write_questions(plan_of(ROOT / "examples/own-data" / events), 5, tmp_path / out, Home(tmp_path), Progress())
    assert (tmp_path / "there.csv").read_text() == "edited"


@pytest.mark.parametrize(("text", "kept"), [("-5", "-5"), ("-5 °C", "-5 °C"), ("=A1", "A1"), ("-1+A1", "1+A1")])
def test_a_number_keeps_its_sign_and_a_formula_loses_its_mark(text, kept):
    assert _no_formula(text) == kept
