import pytest

from memcurve_analysis.manifest import SCRIPTED_CAVEAT, EmbedderRecord
from memcurve_analysis.measurements import Facts
from memcurve_report.findings.plots import scale_of
from tests.report.findings.rows import DISK, QUERY, RAM, RECALL, RETAINED, answer, cells_of, finding, findings, made


def disks(run, system, per_event, sizes=(1000, 10_000, 100_000)):
    run.curve(system, DISK, *(per_event * size for size in sizes))
    return run.law(system, DISK, "linear", (per_event, per_event - 1, per_event + 1))


def test_systems_are_grouped_by_law_with_the_extreme_slopes_and_their_intervals():
    run = disks(disks(disks(made(), "lean", 100), "middling", 300), "fat", 900)
    run.curve("flat", DISK, 5e7, 5e7, 5e7).law("flat", DISK, "constant", (0, 0, 0))
    run.curve("odd", DISK, (1e6, 9e5, 11e5), 9e6, (2e7, 19e6, 21e6)).law("odd", DISK, "cannot tell")
    assert finding("storage", run).sentences == [
        "Disk without logs is linear in the history for 3 systems, from +100 B per event (99 B to 101 B) for lean "
        "to +900 B per event (899 B to 901 B) for fat.",
        "It is constant, to within 10% over the sizes measured, for flat; as read for odd, disk with logs goes from "
        "1 MB (900 kB to 1.1 MB) at 1k events to 20 MB (19 MB to 21 MB) at 100k; the fit cannot tell its law.",
        "At 100k events disk with logs runs from 10 MB for lean to 90 MB for fat.",
    ]


def test_a_system_that_stopped_is_named_and_nothing_of_it_is_carried_forward():
    run = disks(disks(made(), "a", 200), "b", 300).curve("frail", DISK, 1000, 10_000).stop("frail", 100_000, 42_000)
    found = finding("storage", run)
    assert "At 100k events, among the 2 measured there, disk with logs runs from 20 MB for a" in found.sentences[2]
    assert found.caveats == ["Cut short: frail stopped at 42k events."]
    assert cells_of(found.tables[0])["frail"][2] == "stopped at 42k [1]"


def test_where_few_reached_the_end_the_range_is_also_given_where_most_did():
    run = disks(made(), "far", 500)
    for number in range(1, 5):
        disks(run, f"near{number}", 100 * number, (1000, 10_000))
    found = finding("storage", run)
    assert found.sentences[1] == (
        "At 10k events disk with logs runs from 1 MB for near1 to 5 MB for far; at 100k events it is 50 MB for far."
    )
    assert found.caveats == ["Measured only to 10k events: near1, near2, near3 and near4."]


def test_a_single_run_is_marked_and_its_rise_is_not_claimed():
    found = finding("retrieve", made(repeats=1).curve("a", QUERY, 1, 2, 90).law("a", QUERY, "cannot tell"))
    assert found.sentences == [
        "As read for a, the median query time goes from 1.00 ms at 1k events to 90.0 ms at 100k, with no interval to "
        "judge that by; the fit cannot tell its law.",
        "At 100k events it is 90.0 ms for a.",
    ]
    assert found.caveats == ["Single runs, in which a difference of cost may be noise: a."]


def test_curves_without_a_law_are_grouped_by_how_far_their_readings_moved():
    run = made().curve("up", QUERY, 1, 2, 2).curve("steep", QUERY, 1, 2, 90).curve("down", QUERY, 8, 8, 4)
    run.curve("level", QUERY, (10, 9, 11), 15, (19, 18, 20))
    assert finding("retrieve", run).sentences[0] == (
        "As read over the sizes that each reached, the median query time rises twofold or more for steep and up, and "
        "falls by half or more for down, and moves less than twofold for level; that of steep moves most, from "
        "1.00 ms at 1k events to 90.0 ms at 100k, with no interval to judge that by; the fit cannot tell their laws, "
        "though a rise is beyond the intervals for level."
    )


def test_extremes_whose_intervals_overlap_are_within_the_noise_and_a_capped_time_is_a_bound():
    run = made().curve("a", QUERY, 1, 1, (2, 1, 3)).curve("b", QUERY, 1, 1, (3, 2, 4))
    assert finding("retrieve", run).sentences[1].endswith("(2.00 ms to 4.00 ms) for b, a difference within the noise.")
    slow = made().curve("a", QUERY, 1, 1, 300, facts=Facts(lower_bound=True))
    assert finding("retrieve", slow).sentences[1] == "At 100k events it is at least 300 ms for a."


def test_an_interval_too_narrow_to_show_is_left_out_of_a_sentence():
    run = made().curve("a", RAM, 1e6, 1e6, (216e6, 215.9e6, 216.1e6))
    assert finding("ram", run).sentences[-1] == "At 100k events it is 216 MB for a."


def test_controls_and_stand_ins_are_named_and_drawn_but_in_no_sentence():
    run = made()
    run.system("hosted", verified="client only")
    run.system("scripted", caveat=SCRIPTED_CAVEAT)
    for system, size in ("null", 2), ("hosted", 3), ("scripted", 9000), ("real", 200):
        disks(run, system, size)
    found = finding("storage", run)
    assert found.sentences[1] == "At 100k events disk with logs is 20 MB for real."
    assert found.caveats == [
        "Not ranked: hosted [client only] (tested against a stand-in alone); scripted (on the scripted model, a "
        "stand-in); null (a control)."
    ]
    assert len({reading.series for reading in found.plots[0].readings}) == 4


def test_a_state_stands_beside_its_payload():
    run = made().curve("ring", RETAINED, 2e5, 2e6, 2e7).law("ring", RETAINED, "linear", (200, 199, 201))
    run.curve("ring", "state_bytes", 140e3, 140e3, 140e3).law("ring", "state_bytes", "constant", (0, 0, 0))
    assert finding("state", run).sentences[2].endswith("at 100k events, beside a payload that it does not report.")
    found = finding("state", run.curve("ring", "payload_bytes", 18e4, 18e5, 18e6))
    assert found.sentences[2] == (
        "As reported, ring has a constant state of 140 kB at 100k events, beside a payload of 18 MB."
    )
    assert [plot.title for plot in found.plots] == ["Retained per agent", "State", "Payload"]


def test_like_runs_are_joined_and_each_size_comes_from_the_run_with_the_most_repeats():
    long = disks(disks(made("long", repeats=1), "a", 200), "null", 2)
    short = disks(disks(made("short", sizes=(1000, 10_000)), "a", 300), "null", 2)
    found = finding("storage", long, short)
    assert found == finding("storage", short, long)
    assert list(rows := cells_of(found.tables[0])) == ["a", "null"] and rows["a"][:3] == ["300 kB", "3 MB", "20 MB"]
    assert found.caveats[0] == "Single runs, in which a difference of cost may be noise: a at 100k."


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
    assert "100k" not in finding("storage", disks(first, "a", 100), disks(second, "a", 900)).sentences[1]


def test_forty_systems_get_short_sentences_and_charts_of_ten_on_one_axis():
    run = disks(made(), "null", 2)
    for number in range(40):
        disks(run, f"system{number}", 100 + number)
    found = finding("storage", run)
    assert len(" ".join(found.sentences)) < 300
    assert [len({reading.series for reading in plot.readings}) for plot in found.plots] == [11] * 4
    assert len({scale_of(plot) for plot in found.plots}) == 1 and len({plot.name for plot in found.plots}) == 4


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
