import json

import pytest

from memcurve_report.exports import render_json, render_markdown
from tests.report.pages import chart, labels, render, section, summary, table, text
from tests.report.suite_runs import PROMPT, read_run

CONTROL = "gold-evidence [control]"
STAND_IN = "the scripted model, a stand-in"


@pytest.fixture(scope="module")
def run():
    return read_run(options={"floor": {"recall": 0.9}, "saving_against": "all"}, usd=0.48)


@pytest.fixture(scope="module")
def page(run):
    return render(run)


def by_system(page, name, **how):
    return {row["System"]: row for row in table(page, name, **how)}


def test_each_system_and_control_has_its_accuracy_with_an_interval_and_its_wrong_answers_split(page):
    rows = by_system(page, "answer_quality", details=False)
    split = {name: [row[key][:5] for key in list(row)[1:4]] for name, row in rows.items()}
    assert list(rows["half"])[1:4] == ["Accuracy", "Wrong by retrieval", "Wrong by reading"]
    assert split == {"all": ["0.750", "0.000", "0.250"], "half": ["0.250", "0.500", "0.250"], CONTROL: split["all"]}
    accuracy = by_system(page, "answer_quality")["half"]["Accuracy"]
    assert " to " in accuracy and accuracy.endswith("n = 24")
    assert summary(page)["half"]["Answer accuracy"].startswith("0.250")


def test_one_stage_has_bars_with_intervals_and_accuracy_stands_beside_recall_and_context(run, page):
    names = [figure.get("data-metric") for figure in section(page, "recall").iter("figure")]
    assert names[:3] == ["recall@10", "answer_accuracy", "context_tokens_p50"]
    assert "gold-evidence" in labels(chart(page, "answer_accuracy"))
    (drawn,) = (one for one in json.loads(render_json([run]))["runs"][0]["charts"] if one["metric"] == names[1])
    assert [point["low"] < point["value"] < point["high"] for point in drawn["points"]] == [True] * 3


def test_a_control_has_no_cost_curve(page):
    assert [CONTROL in text(chart(page, name)) for name in ("disk_bytes", "retrieve_ms_p50", "recall@10")] == [0, 0, 1]
    assert CONTROL not in by_system(page, "offers")


def test_the_judges_score_never_stands_without_its_false_accepts(run, page):
    judged = by_system(page, "judge", details=False)["half"]
    assert [judged[key][:5] for key in ("Judge accuracy", "False accepts", "Of vague answers")] == ["1.000"] * 3
    (exported,) = json.loads(render_json([run]))["runs"]
    (drawn,) = (one for one in exported["charts"] if one["metric"] == "judge_accuracy")
    assert "false-accept rate here is 1.000" in drawn["caption"]


def test_wrong_answers_of_both_causes_are_quoted_as_text(run, page):
    rows = [row for row in table(page, "wrong_answers") if row["System"] == "half"]
    assert {row["Put down to"] for row in rows} == {
        "retrieval 0 of 1 gold facts in the prompt",
        "reading 1 of 1 gold facts in the prompt",
    }
    assert {(row["Gold"], row["The reader's answer"]) for row in rows} == {("Porto", "<b>Faro</b>")}
    assert "12 of 30" in text(section(page, "wrong")) and r"\<b\>Faro" in render_markdown([run])


def test_the_method_names_the_reader_its_mode_and_its_prompt(run, page):
    method = text(section(page, "method"))
    assert [words for words in ("Reader name parrot", "mode plain", PROMPT) if words not in method] == []
    assert f"Reader: parrot; answers in plain text; prompt {PROMPT[:16]}." in render_markdown([run])


def test_the_context_curve_has_tokens_and_recall_at_each_k(page):
    rows = [row for row in table(section(page, "context"), "context", details=False) if row["System"] == "half"]
    assert [(row["k"], row["Recall"][:5], row["Answer accuracy"][:5]) for row in rows] == [
        ("1", "0.000", "\N{EN DASH}"),
        ("5", "0.500", "\N{EN DASH}"),
        ("10", "0.500", "0.250"),
    ]
    assert float(rows[0]["Tokens, p50"]) < float(rows[1]["Tokens, p50"])


def test_a_saving_is_claimed_only_where_the_floor_is_met(run, page):
    (saving,) = (row.value for row in run.rows if (row.system, row.metric) == ("gold-evidence", "token_saving"))
    rows = by_system(page, "floor", details=False)
    assert {name: (row["Smallest k"], row["Saving"]) for name, row in rows.items()} == {
        "all": ("3", "the baseline"),
        "half": ("not met", "none claimed"),
        CONTROL: ("1", f"saves {saving:.1%}"),
    }
    assert "saves" not in (plain := render_markdown([read_run()])) and "no saving of tokens is claimed" in plain
    assert "| no saving (it needs" in render_markdown(
        [read_run(options={"floor": {"recall": 0.9}, "saving_against": "gold-evidence"})]
    )


def test_the_ledger_gives_each_phase_with_its_denominator(page):
    row = by_system(page, "ledger")["half"]
    assert [row[key] for key in ("Phase", "Calls", "Prompt tokens", "Tokens for each", "USD for each")] == [
        "read", "24", "2,400", "110 over 24 questions", "0.0200 over 24 questions",
    ]  # fmt: skip


@pytest.mark.slow
def test_the_scripted_model_is_named_in_the_caption_of_every_chart_and_table():
    (exported,) = json.loads(render_json([read_run((100, 1000), scripted=True)]))["runs"]
    exhibits = {one.get("metric") or one["name"]: one for one in (*exported["charts"], *exported["tables"])}
    assert {"answer_accuracy", "judge", "ledger", "wrong_answers"} <= exhibits.keys()
    assert [
        name for name, one in exhibits.items() if STAND_IN not in one["caption"] or "parrot" in one["caption"]
    ] == []
    assert all(STAND_IN in point["note"] for point in exhibits["answer_accuracy"]["points"])
    assert "USD" not in {cell["column"] for cell in exhibits["ledger"]["cells"]}


def test_longmemevals_metrics_stand_under_their_authors_names():
    markdown = render_markdown([read_run(kind="longmemeval")])
    assert "| System | At | k | recall_any | recall_all | ndcg_any |" in markdown
    assert "| half | 1k events | 1 | 0.000" in markdown and "| half | 1k events | 3 | 0.500" in markdown
