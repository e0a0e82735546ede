"""`memcurve inspect`, and the flags and DataFrames that it shares its reading with."""

import csv
import gzip
import io
import json
import subprocess
import tarfile

import pandas
import pytest
from typer.testing import CliRunner

import memcurve
from memcurve.cli import app
from memcurve.plans.keys import KeySource
from memcurve.progress import Progress
from memcurve_workloads.files.records import Sample
from memcurve_workloads.inspection import inspect
from memcurve_workloads.model import Event
from memcurve_workloads.opening import FileOptions, open_workload
from tests.workloads.files.samples import all_questions, history, locomo_sample, said, workbook

ASKED, REPLIED = "Is the oven in the back hot yet?", "It has been hot since nine this morning."
NOON = "2025-04-13T12:00:00+02:00"


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMCURVE_HOME", str(tmp_path / "home"))

    def command(*words, **files):
        for name, content in files.items():
            written = content if isinstance(content, str | bytes) else json.dumps(content)
            (tmp_path / name).write_bytes(written if isinstance(written, bytes) else written.encode())
        return CliRunner().invoke(app, words)

    return command


def table(*rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def pasted(command, output):
    """What inspect finds with the flags of the last command that it printed, as a shell splits them."""
    line = [line for line in output.splitlines() if line.startswith("  memcurve run")][-1]
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {line}"], capture_output=True, check=True).stdout.decode()
    finished = command("inspect", "--json", *words.split("\0")[5:-1])
    assert finished.exit_code == 0, finished.output
    return json.loads(finished.output)["contents"]


def test_it_shows_what_a_run_would_read(command):
    log = f"time,agent,source,text\n{NOON},ana,customer,Oven?\n2025-04-13T11:00:00Z,rui,bot,Hot.\n,ana,user,\n"
    finished = command("inspect", "log", log=log)
    assert finished.exit_code == 0
    for line in (
        "Format     csv",
        "Events     2 (user: 1, assistant: 1)",
        "Agents     2 (ana: 1, rui: 1)",
        f"Time       {NOON} to 2025-04-13T11:00:00Z",
        "  1  rows with no text, skipped",
        "    assistant: Hot.",
    ):
        assert line in finished.output.splitlines()
    assert "sample" not in finished.output


@pytest.mark.parametrize(
    ("content", "name"),
    [([locomo_sample()], "LoCoMo"), ([said("user", "a")], "messages"), (workbook(A=[["text"], ["a"]]), "xlsx")],
    ids=["locomo", "messages", "xlsx"],
)
def test_it_names_the_format(command, content, name):
    assert json.loads(command("inspect", "log", "--json", log=content).output)["contents"]["format"] == name


def turns(text, speaker, first="customer", second="agent", **more):
    return [{speaker: first, text: ASKED, **more}, {speaker: second, text: REPLIED, **more}]


AWKWARD = ['it\'s a "body" $(touch made) `x` =a;b', "Sent\nat", "-who: \x1b[2J role"]
SHAPES = {
    "awkward names": table(AWKWARD, [ASKED, NOON, "a=b:c"], [REPLIED, NOON, "it's me"]),
    "a title and semicolons": table(["Calls, April"], ["Quando", "Quem", "Fala"], [NOON, "Client", ASKED],
                                    [NOON, "Bot", REPLIED], delimiter=";"),
    "a workbook": workbook(Calls=[["Date", "Question", "Answer"], [NOON, ASKED, REPLIED]]),
    "json in a cell": table(["at", "payload"], *([NOON, json.dumps(one)] for one in turns("msg", "from"))),
    "tickets": {"data": {"tickets": [{"comments": turns("body", "by", "in", "out", createdAt=NOON), "id": 7}]}},
    "requests": [
        {
            "ts": NOON,
            "request": {"model": "m", "messages": [said("system", "Be brief."), said("user", ASKED)]},
            "response": {"choices": [{"message": said("assistant", REPLIED)}]},
        }
    ],
    "unknown roles": [{"messages": turns("content", "role", "buyer", "seller", time=NOON)}],
    "a repeated id and a rarer time": [
        {"id": 7, "text": ASKED, "by": "user", "timestamp_ms": NOON, "file": {"timestamp": "2020-01-01"}},
        *[{"id": 7, "text": REPLIED, "by": "bot", "timestamp_ms": NOON}] * 2,
    ],
    "users as keys": {"ana": turns("text", "role", time=NOON), "rui": turns("text", "role", time=NOON)},
}  # fmt: skip


@pytest.mark.parametrize("shape", SHAPES)
def test_the_flags_that_it_prints_read_the_file_when_pasted(command, tmp_path, shape):
    finished = command("inspect", "my log's", **{"my log's": SHAPES[shape]})
    assert finished.exit_code == 2
    assert "\x1b" not in finished.output
    events = pasted(command, finished.output)["first_events"][:2]
    assert [(one["source"], one["text"], one["time"]) for one in events] == [
        ("user", ASKED, NOON),
        ("assistant", REPLIED, NOON),
    ]
    assert not (tmp_path / "made").exists()


def test_it_suggests_the_columns_that_a_readable_table_leaves_unused(command):
    finished = command("inspect", "log", log=table(["text", "Sent at", "User ID"], ["a", NOON, 7], ["b", NOON, 8]))
    assert finished.exit_code == 0
    contents = pasted(command, finished.output)
    assert (contents["largest_agents"], contents["first_time"]) == ({"7": 1, "8": 1}, NOON)


def test_it_maps_a_file_of_questions_too(command):
    files = {"log": table(["msg_id", "body"], ["k1", ASKED]), "asked": {"set": [{"query": "Hot?", "gold": ["k1"]}]}}
    assert pasted(command, command("inspect", "log", "--questions", "asked", **files).output)["questions"] == 1


def test_it_says_when_it_had_to_choose_an_order_of_dates(command):
    output = command("inspect", "log", log="text,time\na,03/04/2025\n").output
    assert pasted(command, output)["first_time"] == "2025-04-03T00:00:00Z"
    assert "Write --month-first instead" in output


def test_a_users_text_steers_no_terminal(command):
    steering = "\x1b]0;x\x07\x9b2J\u202e\r[red]"
    output = command(
        "inspect", "log", log=[dict.fromkeys(("text", "agent", "id", "session", steering), steering)]
    ).output
    assert output.replace("\n", "").isprintable()
    assert "[red]" in output


def tarred(text):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo("log")).size = len(text)
        archive.addfile(entry, io.BytesIO(text))
    return packed.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, tarred])
@pytest.mark.parametrize("form", ["csv", "lines", "one object"])
def test_of_a_large_file_it_reads_a_sample(tmp_path, form, pack):
    rows = [said("user", f"{number} " + "word " * 400) for number in range(1000)]
    text = {
        "csv": table(["role", "text"], *(row.values() for row in rows)),
        "lines": "".join(json.dumps(row) + "\n" for row in rows),
        "one object": json.dumps({"messages": rows}),
    }[form]
    (path := tmp_path / "log").write_bytes(pack(text.encode()))
    found = inspect(path, None, tmp_path, FileOptions(), Sample(seconds=60, size=1_200_000))
    assert found.is_sample and 0 < found.contents.events < 1000
    assert found.contents.first_events[0].text == rows[0]["content"]
    whole = inspect(path, None, tmp_path, FileOptions(), None)
    assert (whole.is_sample, whole.contents.events) == (False, 1000)


def test_a_refused_run_points_to_it(command):
    finished = command("run", "--system", "recent", "--workload", "my log", **{"my log": "body\na\n"})
    assert (finished.exit_code, "`memcurve inspect 'my log'`" in finished.output) == (2, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--column", "body"], "--column: give memcurve's column"),
        (["--column", "txt=body"], "--column: this should be 'text'"),
        (["--value", "rep=assistant"], "--value: give the column"),
    ],
)
def test_a_faulty_flag_is_named(command, flags, message):
    assert message in command("inspect", "log", *flags, log="body\na\n").output


def test_flags_add_to_the_columns_of_a_plan(command):
    plan = "options: {columns: {text: body, source: by}, values: {source: {1: assistant, Day First: user}}}"
    files = {"log": "body,by,who\na,1,ana\nb,Day First,ana\n", "plan.yaml": plan}
    found = json.loads(
        command("inspect", "log", "--plan", "plan.yaml", "--column", "agent=who", "--json", **files).output
    )
    assert (found["contents"]["sources"], found["contents"]["largest_agents"]) == (
        {"assistant": 1, "user": 1},
        {"ana": 2},
    )


EVENTS = pandas.DataFrame(
    {
        "body": [ASKED, None, 7],
        "time": pandas.to_datetime([NOON, None, NOON]),
        "session": [1, None, 2],
        "source": pandas.Categorical(["cust", "cust", "bot"]),
    },
    index=pandas.Index([10, 20, 30], name="id"),
)
QUESTIONS = pandas.DataFrame({"question": ["Is the oven hot?"], "evidence": [EVENTS.index[:1].to_numpy()]})
MAPPED = {"columns": {"text": "body"}, "values": {"source": {"cust": "user"}}}


def test_a_dataframe_keeps_its_index_offsets_and_gaps(tmp_path):
    keys = {"systems": "recent", "workload": EVENTS, "questions": QUESTIONS} | MAPPED
    plan = KeySource(None, keys, tmp_path, Progress()).plan()
    workload = open_workload(tmp_path / plan.workload, plan.questions, tmp_path, options=plan.options)
    assert history(workload) == [Event(ASKED, NOON, "1", "user"), Event("7", NOON, "2", "assistant")]
    assert all_questions(workload)[0].gold[0].positions == (0,)
    workload.close()


@pytest.mark.slow
def test_a_run_on_dataframes_leaves_no_copy_of_them_and_no_text_keeps_mapped_values_out(command, tmp_path):
    keys = {"workload": EVENTS, "questions": QUESTIONS, "no_text": True, "idle_s": 0} | MAPPED
    run = memcurve.run(systems="sqlite-fts", progress=False, **keys)
    assert set(run.frame().query("metric == 'recall@10'")["value"]) == {1}
    assert not list(tmp_path.rglob("DataFrame"))
    assert b"cust:" not in (run.folder / "plan.yaml").read_bytes()
    assert b'"cust"' not in (run.folder / "manifest.json").read_bytes()


def test_no_mapping_is_offered_for_a_fault_that_none_mends(command):
    rows = [json.dumps({"text": ASKED, "sent_at": NOON, "pad": "x" * 9000}) + "\n"] * 400
    found = json.loads(command("inspect", "log", "--whole", "--json", log="".join(rows) + "{oops}\n").output)
    assert ("line 401" in found["error"], found["suggestion"]) == (True, None)


def test_it_takes_the_id_that_stands_beside_the_text(command):
    log = [{"author": {"id": 5}, "note": {"id": "k1", "body": ASKED}}]
    assert pasted(command, command("inspect", "log", log=log).output)["first_events"][0]["id"] == "k1"
