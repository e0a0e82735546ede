from memcurve_analysis.manifest import ChatRecord, ReadingRecord
from tests.report.findings.rows import BARE_DISK, RECALL, RETAINED, TOKENS, answer, cells_of, finding, made


def near(value, by=0.05):
    return value, value - by, value + by


def test_a_fall_of_recall_is_claimed_only_beyond_the_intervals():
    run = made().curve("fades", RECALL, near(0.9), near(0.5), near(0.2))
    run.curve("slips", RECALL, near(0.9), near(0.9), near(0.85)).curve("few", RECALL, 0.9, 0.6, 0.3)
    found = finding("recall", run)
    assert found.sentences == [
        "Recall@10 falls beyond the intervals for fades, from 0.900 (0.850 to 0.950) at 1k events to 0.200 (0.150 to "
        "0.250) at 100k.",
        "Any change from the first size to the last is within the intervals for slips; there are too few questions "
        "for an interval for few.",
        "At 100k events recall runs from 0.200 (0.150 to 0.250) for fades to 0.850 (0.800 to 0.900) for slips.",
    ]
    assert found.caveats == ["n = 200 questions at each size."]


def test_context_stands_beside_its_recall_and_returning_nothing_is_not_cheapest():
    run = made(sizes=(1000,))
    for system, tokens, recall in ("mute", 0, (0, 0, 0.02)), ("terse", 90, near(0.4)), ("best", 200, near(0.9)):
        run.curve(system, TOKENS, tokens).curve(system, RECALL, recall)
    run.curve("wordy", TOKENS, 800).curve("wordy", RECALL, near(0.7)).curve("no-ids", TOKENS, 5)
    found = finding("context", run)
    assert found.sentences == [
        "At 1k events the median context runs from 90 tokens at a recall of 0.400 (0.350 to 0.450) for terse to 800 "
        "tokens at a recall of 0.700 (0.650 to 0.750) for wordy.",
        "With the highest recall that was read, it is 200 tokens at a recall of 0.900 (0.850 to 0.950) for best.",
    ]
    assert found.caveats[0].endswith("not shown to be above chance: mute and no-ids.")
    assert cells_of(found.tables[0])["no-ids"][0] == "5 (recall not measurable, n = 200)"


def traded(run, system, recalls, megabytes, margin=0.02):
    costs = (near(1e6 * size, 1e4) if run.manifest.plan["repeats"] > 1 else 1e6 * size for size in megabytes)
    return run.curve(system, RECALL, *(near(recall, margin) for recall in recalls)).curve(system, BARE_DISK, *costs)


def test_the_frontier_leaves_out_the_beaten_the_controls_and_those_that_find_nothing():
    run = traded(traded(made(), "small", (0.9, 0.6, 0.3), (1, 2, 3)), "large", (0.8, 0.8, 0.8), (5, 50, 500))
    traded(traded(run, "recent", (0.95, 0.95, 0.95), (0.1, 0.1, 0.1)), "mute", (0.02, 0.02, 0.02), (0.1, 0.1, 0.1))
    found = finding("frontier", run)
    assert found.sentences == [
        "Not beaten on both recall and disk without logs, as read: at 1k events, small; at 10k and 100k events, "
        "small and large.",
        "The order changes beyond the intervals from 1k to 10k events, where large overtakes small in recall.",
    ]
    assert cells_of(found.tables[0])["large"][:2] == [
        "0.800 for 5 MB (beaten by small, beyond the intervals)",
        "0.800 for 50 MB (on the frontier)",
    ]
    assert found.caveats[0] == "Left out, for want of a cost or of recall above chance: mute."


def test_a_change_of_order_within_the_noise_or_without_intervals_is_told_from_a_real_one():
    run = made(repeats=1)
    traded(traded(run, "a", (0.81, 0.79, 0.79), (1, 2, 9), 0.05), "b", (0.8, 0.8, 0.8), (3, 4, 5), 0.05)
    assert finding("frontier", run).sentences[1:] == [
        "No change of order lies beyond the intervals.",
        "Places change from 1k to 10k events, but within the noise; places change from 10k to 100k events, but with "
        "no interval to judge by.",
    ]


def test_a_system_that_stops_changes_no_order():
    run = traded(traded(made(), "best", (0.9, 0.9), (1, 2)), "other", (0.5, 0.5, 0.5), (3, 4, 5))
    found = finding("frontier", run.stop("best", 100_000, 20_000))
    assert found.sentences[0].endswith("at 1k and 10k events, best; at 100k events, other, the only one placed.")
    assert found.sentences[1] == "No two systems on this frontier change places from one size to the next."


def test_a_system_whose_recall_sinks_to_chance_leaves_the_frontier_and_is_overtaken():
    run = traded(traded(made(), "fades", (0.9, 0.9, 0.02), (1, 1, 1)), "steady", (0.5, 0.5, 0.5), (3, 4, 5))
    assert "from 10k to 100k events, where steady overtakes fades in recall" in finding("frontier", run).sentences[1]


def test_many_systems_get_a_chart_for_each_size_that_names_only_the_frontier():
    run = traded(made(), "best", (0.9, 0.9, 0.9), (1, 1, 1))
    for number in range(12):
        traded(run, f"other{number}", (0.5, 0.5, 0.5), (2, 3, 4))
    plots = finding("frontier", run).plots
    assert [(len(plot.readings), len(plot.background)) for plot in plots] == [(1, 12)] * 3


def crowd(run, system, agents, disk, ram, each=10, leaked=0):
    for metric, figure in (("disk_bytes_per_agent", disk), ("disk_shared_bytes", 1e6), ("ram_bytes_per_agent", ram)):
        run.row(system, metric, each, figure, agents=agents)
    return run.row(system, "leaked_hits", each, leaked, agents=agents)


def test_an_agents_cost_is_given_apart_from_the_shared_cost_with_leaks_and_how_far_each_got():
    run = crowd(made(suite="agents", sizes=(10,)), "a", 10_000, near(64e3, 1e3), (5, -10, 20))
    crowd(run, "b", 100, near(2e6, 1e5), near(9e5, 1e5), leaked=3)
    run.row("b", RECALL, 10, None, agents=1000, outcome="stopped", note="stopped at 130 agents")
    found = finding("agent", run)
    assert found.sentences == [
        "The disk for one more agent runs from 64 kB (63 kB to 65 kB) over a shared 1 MB for a to 2 MB (1.9 MB to "
        "2.1 MB) over a shared 1 MB for b.",
        "The RAM for one more agent runs from 5 B (-10 B to 20 B) (not told from zero) for a to 900 kB (800 kB to "
        "1 MB) for b.",
        "Hits that belong to another agent came back from b.",
    ]
    assert found.caveats == [
        "Measured to 10,000 agents, and no further: a.",
        "Measured to 100 agents, and no further: b.",
        "Stopped before the next step: b.",
    ]


def test_agents_with_histories_of_other_lengths_are_not_set_side_by_side():
    runs = [
        crowd(made(name, suite="agents", sizes=(each,)), name, 100, 1e3, 1e3, each)
        for name, each in (("a", 10), ("b", 5))
    ]
    assert [list(cells_of(found.tables[0])) for found in answer("agent", *runs).findings] == [["a"], ["b"]]


def test_capabilities_are_declared_or_tested_and_a_scripted_readers_score_is_in_no_sentence():
    costs = made(sizes=(1000,))
    costs.system("full", ["forget", "filter", "durable"])
    costs.curve("full", RETAINED, 9e6).curve("full", RECALL, 0.8).curve("bare", RETAINED, 1e6)
    kills = made("kills", suite="durability", sizes=(1000,)).curve("full", "events_lost", 0)
    kills.curve("bare", "events_lost", 2).curve("stranger", "events_lost", 99)
    safety = made("safety", suite="safety", sizes=(0,), repeats=1)
    for category, rate, n in ("deletion", 0.25, 8), ("isolation", 1, 2):
        safety.curve("full", "scenario_pass_rate", rate, slice=f"category={category}", n=n)
    model = ChatRecord(name="s", identity="s", backend="scripted", device="", window=9, tokenizer="", scripted=True)
    reader = ReadingRecord(model="s", prompt_sha256="p", max_tokens=9, attempts=1)
    read = made("read", workload="locomo", sizes=(600,), chat_models={"reader": model}, reader=reader)
    found = finding(
        "capabilities", costs, kills, safety, read.curve("full", RECALL, 0.5).curve("full", "answer_accuracy", 1)
    )
    assert found.sentences == [
        "Of 2 systems, deletion is declared by 1, time filters by 1, counts by none, listing by none and durability "
        "by 1.",
        "At 1k events, among those that declare 3 of the 5, what is retained for each agent is 9 MB at a recall of "
        "0.800 for full.",
        "Where tested: 1 of 2 lost acknowledged events in kills; safety scenarios passed 0.400 (1 system); "
        "recall@10 on LoCoMo 0.500 (1 system).",
    ]
    assert cells_of(found.tables[0])["full"][:2] == ["deletion, time filters, durability", "1k events"]
    assert cells_of(found.tables[1])["bare"] == ["6 (of 600)", *"\N{EN DASH}" * 3]
    assert found.tables[1].notes[-1].endswith("Read by the scripted model, a stand-in.")
