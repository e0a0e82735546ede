import pytest

from memcurve_analysis.manifest import SCRIPTED_CAVEAT, EmbedderRecord
from memcurve_analysis.measurements import Facts
from tests.report.findings.rows import DISK, QUERY, RAM, RECALL, RETAINED, answer, cells_of, finding, findings, made


def disks(run, system, per_event, sizes=(1000, 10_000, 100_000)):
    run.curve(system, DISK, *(per_event * size for size in sizes))
    return run.law(system, DISK, "linear", (per_event, per_event - 1, per_event + 1))


def test_a_cost_is_given_at_both_ends_and_then_its_factor_and_law():
    run = disks(made(), "lean", 100).curve("flat", DISK, 5e7, 5e7, 5e7).law("flat", DISK, "constant", (0, 0, 0))
    run.curve("odd", DISK, 1e6, 9e6, 18e6).law("odd", DISK, "cannot tell")
    assert finding("storage", run).sentences == [
        "From 1k to 100k events, disk goes from 100 kB to 10 MB in lean, from 1 MB to 18 MB in odd and from 50 MB to "
        "50 MB in flat.",
        "The last tenfold of history multiplies it by 10.0 in lean (linear), by 2.0 in odd and by 1.0 in flat "
        "(constant).",
    ]


def test_a_system_that_stopped_is_named_and_nothing_of_it_is_carried_forward():
    run = disks(disks(made(), "a", 200), "b", 300).curve("frail", DISK, 1000, 10_000).stop("frail", 100_000, 42_000)
    found = finding("storage", run)
    assert "frail" not in " ".join(found.sentences)
    assert found.caveats == ["Stopped early: frail at 42k events."]
    assert cells_of(found.tables[0])["frail"][2] == "stopped at 42k [1]"


def test_where_few_reached_the_end_systems_are_compared_where_most_did():
    run = disks(made(), "far", 500)
    for number in range(1, 5):
        disks(run, f"near{number}", 100 * number, (1000, 10_000))
    assert finding("storage", run).sentences[0] == (
        "From 1k to 10k events, disk goes from 100 kB to 1 MB in near1 and from 500 kB to 5 MB in far, with 3 systems "
        "between them."
    )


def test_a_single_run_is_marked_and_a_capped_time_is_a_bound():
    found = finding("retrieve", made(repeats=1).curve("a", QUERY, 1, 2, 90))
    assert found.sentences[0] == "From 1k to 100k events, query time goes from 1.00 ms to 90.0 ms in a."
    assert found.caveats == ["Measured once, so a small difference may be noise: a."]
    slow = made().curve("a", QUERY, 1, 1).row("a", QUERY, 100_000, 300, facts=Facts(lower_bound=True))
    said = " ".join(finding("retrieve", slow).sentences)
    assert "to at least 300 ms in a" in said and "by at least 300.0 in a" in said


def test_ram_is_that_for_serving_only_where_every_system_has_it():
    run = made().curve("a", RAM, 1e6, 1e6, 1e6).curve("a", "serving_ram_bytes", 2e6, 2e7, 2e8)
    assert "RAM for serving goes from 2 MB to 200 MB" in finding("ram", run).sentences[0]
    assert "idle RAM goes from 1 MB" in finding("ram", run.curve("b", RAM, 3e6, 3e6, 3e6)).sentences[0]


def test_controls_and_stand_ins_are_named_and_drawn_but_in_no_sentence():
    run = made()
    run.system("hosted", verified="client only")
    run.system("scripted", caveat=SCRIPTED_CAVEAT)
    for system, size in ("null", 2), ("hosted", 3), ("scripted", 9000), ("real", 200):
        disks(run, system, size)
    found = finding("storage", run)
    assert found.sentences[0] == "From 1k to 100k events, disk goes from 200 kB to 20 MB in real."
    assert found.caveats == [
        "Not ranked: hosted [client only] (tested against a stand-in alone), scripted (on the scripted model, a "
        "stand-in) and null (a control)."
    ]
    assert len({reading.series for reading in found.chart.readings}) == 4


def test_a_state_stands_beside_its_payload():
    run = made().curve("ring", RETAINED, 2e5, 2e6, 2e7).law("ring", RETAINED, "linear", (200, 199, 201))
    run.curve("ring", "state_bytes", 140e3, 140e3, 140e3).law("ring", "state_bytes", "constant", (0, 0, 0))
    assert "beside text that it does not report" in finding("state", run).sentences[1]
    assert finding("state", run.curve("ring", "payload_bytes", 18e4, 18e5, 18e6)).sentences[1] == (
        "Of that, ring reports a fixed state of 140 kB, beside 18 MB of text at 100k events."
    )


def test_like_runs_are_joined_and_each_size_comes_from_the_run_with_the_most_repeats():
    long = disks(disks(made("long", repeats=1), "a", 200), "null", 2)
    short = disks(disks(made("short", sizes=(1000, 10_000)), "a", 300), "null", 2)
    found = finding("storage", long, short)
    assert found == finding("storage", short, long)
    assert list(rows := cells_of(found.tables[0])) == ["a", "null"] and rows["a"][:3] == ["300 kB", "3 MB", "20 MB"]
    assert rows["a"][-1] == "1 to 3"


def embedder(identity):
    return EmbedderRecord(name="e", identity=identity, dimensions=3, token_limit=None, device="cpu")


@pytest.mark.parametrize(
    ("other", "storage", "ram", "retrieve"),
    [
        ({}, 1, 1, 1),
        ({"asked": "others"}, 1, 1, 2),
        ({"machine": {"cpu": "Another CPU"}}, 1, 2, 2),
        ({"k": 5}, 2, 2, 2),
        ({"workload": "notes"}, 2, 2, 2),
        ({"embedder": embedder("two")}, 2, 2, 2),
    ],
)
def test_unlike_runs_are_set_side_by_side_only_in_what_the_difference_cannot_touch(other, storage, ram, retrieve):
    runs = made("a", embedder=embedder("one")), made("b", **other)
    for run in runs:
        for metric in (DISK, RAM, QUERY):
            run.curve(run.manifest.run, metric, 1, 2, 3)
    assert [len(answer(name, *runs).findings) for name in ("storage", "ram", "retrieve")] == [storage, ram, retrieve]


def test_a_name_that_stands_for_other_settings_in_another_run_is_not_joined_to_it():
    first, second = made("first", sizes=(1000, 10_000)), made("second", repeats=1)
    first.system("a", settings={"ef": 40})
    second.system("a", settings={"ef": 200})
    assert "100k" not in finding("storage", disks(first, "a", 100), disks(second, "a", 900)).sentences[0]


def test_forty_systems_get_short_sentences_and_one_chart():
    run = disks(made(), "null", 2)
    for number in range(40):
        disks(run, f"system{number}", 100 + number)
    found = finding("storage", run)
    assert len(" ".join(found.sentences)) < 300
    assert len({reading.series for reading in found.chart.readings}) == 41


def test_each_refusal_gives_its_reason_and_a_command():
    def why(name, *runs):
        refused = answer(name, *runs)
        assert not refused.findings and refused.command.startswith("memcurve run --system ")
        return refused.why_not

    assert why("storage") == "It takes a run of the scaling suite."
    assert why("agent", disks(made(), "a", 1)) == "It takes a run of the agents suite."
    assert why("storage", made()) == "No system got far enough for a figure."
    assert why("storage", made(sizes=(1000,)).curve("a", DISK, 5)).startswith("It takes figures at two sizes")
    assert why("recall", made(sizes=(5, 1000)).curve("a", RECALL, 1, 0.5)).startswith("It takes figures at two sizes")
    assert why("storage", disks(made(), "null", 2)).startswith("Only controls and stand-ins were measured")
    unwatched = disks(made(), "a", 9).curve("a", RAM, None, None, outcome="not_measurable", note="it is not watched")
    assert why("ram", unwatched) == "No system has a figure of ram_idle_bytes: it is not watched."
    assert why("frontier", made().curve("a", RECALL, 1, 1)).startswith("It takes two systems")


def test_the_command_names_a_runs_own_systems_only_where_their_names_say_it_all():
    run = made()
    run.manifest.plan["systems"] = [{"name": "sqlite-fts", "use": "sqlite-fts"}, {"name": "null", "use": "null"}]
    assert findings(run).answers[7].command == "memcurve run --system sqlite-fts --suite agents --repeats 3"
    run.manifest.plan["systems"].append({"name": "mine", "url": "http://127.0.0.1:9000"})
    assert findings(run).answers[7].command == "memcurve run --system NAME --suite agents --repeats 3"
