from memcurve_analysis.manifest import ChatRecord, ReadingRecord
from tests.report.findings.rows import BARE_DISK, RECALL, RETAINED, TOKENS, answer, cells_of, finding, made


def near(value, by=0.05):
    return value, value - by, value + by


def test_a_fall_of_recall_is_claimed_only_beyond_the_intervals():
    run = made().curve("fades", RECALL, near(0.9), near(0.5), near(0.2))
    run.curve("slips", RECALL, near(0.9), near(0.9), near(0.85)).curve("few", RECALL, 0.9, 0.6, 0.3)
    found = finding("recall", run)
    assert found.sentences == [
        "From 1k to 100k events, recall goes from 0.900 to 0.200 in fades, from 0.900 to 0.300 in few and from 0.900 "
        "to 0.850 in slips.",
        "The fall is too large to be chance in fades; the change may be chance in few and slips.",
    ]


def test_context_stands_beside_its_recall_and_returning_nothing_is_not_cheapest():
    run = made(sizes=(1000,))
    for system, tokens, recall in ("mute", 0, (0, 0, 0.02)), ("terse", 90, near(0.4)), ("best", 200, near(0.9)):
        run.curve(system, TOKENS, tokens).curve(system, RECALL, recall)
    run.curve("wordy", TOKENS, 800).curve("wordy", RECALL, near(0.7)).curve("no-ids", TOKENS, 5)
    found = finding("context", run)
    assert found.sentences == [
        "At 1k events, the top 10 results hold a median of 90 tokens for a recall of 0.400 in terse, 200 tokens for a "
        "recall of 0.900 in best and 800 tokens for a recall of 0.700 in wordy."
    ]
    assert found.caveats[0] == "Left out, for want of recall above chance: mute and no-ids."


def traded(run, system, recalls, megabytes, margin=0.02):
    costs = (near(1e6 * size, 1e4) if run.manifest.plan["repeats"] > 1 else 1e6 * size for size in megabytes)
    return run.curve(system, RECALL, *(near(recall, margin) for recall in recalls)).curve(system, BARE_DISK, *costs)


def test_the_frontier_leaves_out_the_beaten_the_controls_and_those_that_find_nothing():
    run = traded(traded(made(), "small", (0.9, 0.6, 0.3), (1, 2, 3)), "large", (0.8, 0.8, 0.8), (5, 50, 500))
    traded(traded(run, "recent", (0.95, 0.95, 0.95), (0.1, 0.1, 0.1)), "mute", (0.02, 0.02, 0.02), (0.1, 0.1, 0.1))
    found = finding("frontier", run)
    assert found.sentences == [
        "At 100k events, small (0.300 for 3 MB) and large (0.800 for 500 MB) give the best trade: no other system has "
        "both more recall and less disk.",
        "At 1k events, that held for small.",
    ]
    assert found.caveats[0].endswith("recall above chance at that size: mute.")
    assert [cost.value for cost in found.chart.against] == [3e6, 500e6]


def test_the_frontier_is_taken_where_two_systems_can_be_compared():
    run = traded(traded(made(), "best", (0.9, 0.9), (1, 2)), "other", (0.5, 0.5, 0.5), (3, 4, 5))
    (said,) = finding("frontier", run.stop("best", 100_000, 20_000)).sentences
    assert said.startswith("At 10k events, best (0.900 for 2 MB) gives the best trade")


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
        "One more agent with 10 events takes 64 kB of disk in a and 2 MB of disk in b.",
        "It takes 900 kB of RAM in b.",
    ]
    assert found.caveats == ["Gave agents other agents' events: b.", "No figure of RAM beyond noise: a."]
    assert [cells[:3:2] for cells in cells_of(found.tables[0]).values()] == [
        ["10,000 agents", "1 MB"],
        ["100 agents", "1 MB"],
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
        "Of 2 systems, by their own word, one offers deletion, time filters and durability; none offers counts or "
        "listing.",
        "Where tested: 1 of 2 lost acknowledged events in kills; safety scenarios passed 0.400 (1 system); "
        "recall@10 on LoCoMo 0.500 (1 system).",
    ]
    assert cells_of(found.tables[0])["full"][:2] == ["deletion, time filters, durability", "1k events"]
    assert cells_of(found.tables[1])["bare"] == ["6 (of 600)", *"\N{EN DASH}" * 3]
    assert found.tables[1].notes[-1].endswith("Read by the scripted model, a stand-in.")
