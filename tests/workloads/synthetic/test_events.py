import math
import os
import re
import subprocess
import sys
import tracemalloc
from collections import Counter, defaultdict, deque
from datetime import datetime, timedelta
from itertools import groupby, pairwise, product
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.text_statistics import statistics
from memcurve_contract.wire import Source
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.synthetic import GENERATOR_VERSION, MAX_EVENTS, SyntheticWorld
from memcurve_workloads.synthetic.chance import Scatter
from memcurve_workloads.synthetic.concepts import CASE_PARTS
from memcurve_workloads.synthetic.episode import ATTRIBUTES
from memcurve_workloads.synthetic.forms import NOTE_FORMS
from memcurve_workloads.synthetic.names import _ANIMALS, _CASES, _HEADS, Names, _shared, _surnames
from memcurve_workloads.synthetic.timeline import ROUND, WAVE_OF, episodes_in, round_of
from tests.workloads.synthetic.oracle import read_note

seeds = st.integers(-(2**70), 2**70)
starts = st.integers(0, 3000) | st.integers(0, MAX_EVENTS - 1000)

FINGERPRINT = """
import hashlib
from memcurve_workloads.synthetic import SyntheticWorld
world = SyntheticWorld(7, 0.25)
parts = [[tuple(e) for e in world.events(h, s, s + 2000)] for h, s in ((0, 0), (0, 99_000_000), (3, 0))]
parts += [[(q.id, q.text, q.time, q.age, q.answer_parts, [f.positions for f in q.gold])
           for q in world.questions(stage, None)] for stage in (1000, 10**8)]
print(hashlib.sha256(ascii(parts).encode()).hexdigest()[:16])
"""


@pytest.fixture(scope="module")
def events():
    return list(SyntheticWorld(1, 0.5).events(0, 0, 16_000))


@pytest.fixture(scope="module")
def readings(events):
    return [read_note(event.text) for event in events]


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_a_generator_version_always_gives_the_same_world(hash_seed):
    environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
    printed = subprocess.check_output([sys.executable, "-c", FINGERPRINT], env=environment, text=True)
    assert (GENERATOR_VERSION, printed.strip()) == (2, "ba39eb088afeea18")


@settings(max_examples=40)
@given(seeds, st.integers(0, 5), starts, st.integers(0, 300), st.integers(0, 300))
def test_an_event_does_not_depend_on_where_reading_began(seed, history, start, skipped, length):
    stop = start + skipped + length
    whole = list(SyntheticWorld(seed).events(history, start, stop))
    assert len(whole) == skipped + length
    assert list(SyntheticWorld(seed).events(history, start + skipped, stop)) == whole[skipped:]


def test_histories_can_be_read_side_by_side():
    world = SyntheticWorld(0)
    together = list(zip(world.events(0, 0, 200), world.events(1, 0, 200), strict=True))
    assert [first for first, _ in together] == list(SyntheticWorld(0).events(0, 0, 200))


@settings(max_examples=30)
@given(seeds, starts)
def test_times_rise_and_are_in_utc(seed, start):
    times = [event.time for event in SyntheticWorld(seed).events(0, start, start + 1000)]
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", time) for time in times)
    gaps = [later - earlier for earlier, later in pairwise(map(datetime.fromisoformat, times))]
    assert timedelta(0) < min(gaps) <= max(gaps) < timedelta(minutes=5)


def test_no_note_reports_a_release_from_its_future(events, readings):
    for event, reading in zip(events, readings, strict=True):
        assert reading.fields.get("moment", "")[:10] < event.time[:10]


def test_sessions_are_runs_of_varied_length_and_every_source_speaks(events):
    runs = [(session, len(list(run))) for session, run in groupby(event.session for event in events)]
    assert len(runs) == len({session for session, _ in runs})
    assert len({length for _, length in runs}) > 30
    assert {event.source for event in events} == set(get_args(Source))


def test_notes_are_a_sentence_or_two(events):
    lengths = Counter(len(event.text.split()) for event in events)
    assert min(lengths) >= 10
    assert max(lengths) <= 40
    assert sum(count for length, count in lengths.items() if 12 <= length <= 32) > 0.95 * len(events)


def test_every_kind_of_note_comes_in_both_languages(readings):
    assert {(r.form, r.language) for r in readings} == {
        (form, tongue) for form in NOTE_FORMS for tongue in ("en", "pt")
    }


@pytest.mark.parametrize("share", [0, 0.2, 1])
def test_portuguese_takes_its_share_and_changes_no_fact(share, events, readings):
    mixed = list(SyntheticWorld(1, share).events(0, 0, 3000))
    read = [read_note(event.text) for event in mixed]
    tolerance = 4 * math.sqrt(share * (1 - share) / 3000)
    assert sum(reading.language == "pt" for reading in read) / 3000 == pytest.approx(share, abs=tolerance)
    assert [(r.form, r.fields) for r in read] == [(r.form, r.fields) for r in readings[:3000]]
    assert [event[1:] for event in mixed] == [event[1:] for event in events[:3000]]


def test_other_histories_share_services_and_differ_in_facts():
    def notes(seed, history, form):
        readings = (read_note(event.text) for event in SyntheticWorld(seed).events(history, 0, 1600))
        return {reading.fields["service"]: reading.fields for reading in readings if reading.form == form}

    for form in ("owner", "setting", "barred"):
        first, second = notes(0, 0, form), notes(0, 1, form)
        assert first.keys() == second.keys()
        assert sum(first[service] != second[service] for service in first) > len(first) / 2
    assert notes(0, 0, "owner").keys().isdisjoint(notes(1, 0, "owner"))


@pytest.mark.slow
def test_vocabulary_and_look_alikes_grow_about_as_they_do_in_real_text():
    small, large = statistics(SyntheticWorld(3), [10_000, 100_000])
    # Pooled LongMemEval's, at the same sizes.
    assert math.log10(large["distinct words"] / small["distinct words"]) == pytest.approx(0.48, abs=0.1)
    assert large["share of a question's words in its gold"] == pytest.approx(0.40, abs=0.05)
    alike = [row["gold and its look-alikes, geometric mean"] for row in (small, large)]
    assert alike == pytest.approx([8.8, 27.6], rel=0.35)


def test_as_many_services_share_an_old_name_as_a_new_one():
    names = [Names(0).service(episode).name for episode in range(3120)]
    sharing = Counter(names)
    oldest, newest = ([sharing[name] for name in part] for part in (names[:60], names[-60:]))
    assert sorted(oldest) == pytest.approx(sorted(newest), abs=1)
    assert (min(oldest), max(oldest)) == (1, 260)


@pytest.mark.parametrize(
    ("earlier", "later", "link"),
    [
        ("setting", "correction", "service"),
        ("claim", "counterclaim", "service"),
        ("owner", "owner_again", "service"),
        ("owner", "member", "person"),
        ("setting", "setting_distractor", "service"),
    ],
)
def test_related_notes_lie_both_near_and_far(readings, earlier, later, link):
    first = {r.fields[link]: position for position, r in enumerate(readings) if r.form == earlier}
    distances = [position - first[r.fields[link]] for position, r in enumerate(readings) if r.form == later]
    assert 0 < min(distances) < 200
    assert max(distances) > 10_000


def test_corrections_change_the_value_restatements_keep_it_and_conflicts_disagree(readings):
    values, loads = defaultdict(list), defaultdict(list)
    for form, _, fields in readings:
        if form in ("setting", "correction"):
            assert fields["value"] not in values[fields["service"]]
            values[fields["service"]].append(fields["value"])
        elif form == "setting_again":
            assert fields["value"] == values[fields["service"]][-1]
        elif "load" in fields:
            assert fields["load"] not in loads[fields["service"]]
            loads[fields["service"]].append(fields["load"])
    assert {len(history) for history in values.values()} == {1, 2, 3}
    assert {len(claims) for claims in loads.values()} == {1, 2}


@given(st.integers(0, MAX_EVENTS // ROUND), st.sampled_from(list(WAVE_OF)))
def test_a_note_is_in_the_round_where_it_is_looked_for(episode, role):
    assert episodes_in(round_of(episode, role))[WAVE_OF[role]] == episode


@given(st.text("abc"), st.integers(1, 3000))
def test_scattering_is_a_permutation(key, size):
    scatter = Scatter(key, size)
    assert sorted(scatter.run(0, size)) == list(range(size))
    assert scatter.run(size // 2, 2) == [scatter.at(size // 2), scatter.at(size // 2 + 1)]


@given(st.integers(1, 20), st.integers(1, 20))
def test_sharing_names_gives_no_place_twice(pool, room):
    assert sorted(_shared(number, pool, room) for number in range(30 * room)) == list(product(range(30), range(room)))


@pytest.mark.slow
def test_no_service_owner_or_team_recurs_and_no_near_miss_exists():
    names, last = Names(4), MAX_EVENTS // ROUND
    episodes = [*range(60_000), *range(60_000, last - 20_000, 101), *range(last - 20_000, last)]
    services = {names.service(episode) for episode in episodes}
    owners = {names.people(episode, 5, [0])[0] for episode in episodes}
    assert len(services) == len(owners) == len(set(map(names.team, episodes))) == len(episodes)
    misses = {names.service(episode, near_miss=True).name for episode in episodes}
    assert misses.isdisjoint(service.name for service in services)
    assert last <= _CASES


def test_the_words_of_a_services_name_mean_nothing_else_in_a_note():
    surnames = {surname.lower() for surname in _surnames()}
    assert len(surnames) == len(_surnames())
    fixed = [re.sub(r"\{.*?\}", "", str(NOTE_FORMS)), str([*CASE_PARTS.values(), ATTRIBUTES]).replace("Concept", "")]
    others = {*re.findall(r"[^\W_]+", " ".join(fixed).lower()), *surnames}
    assert len({*_HEADS, *_ANIMALS} - others) == len(_HEADS) + len(_ANIMALS)


@pytest.mark.slow
def test_memory_is_flat():
    world = SyntheticWorld(0)
    tracemalloc.start()
    try:
        deque(world.events(0, 500_000, 530_000), maxlen=0)
        early, _ = tracemalloc.get_traced_memory()
        deque(world.events(0, 530_000, 570_000), maxlen=0)
        late, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert late < 1.1 * early


def test_provenance_names_all_that_decides_the_world():
    world = SyntheticWorld(3, 0.5)
    assert (world.provenance.name, world.provenance.kind, world.lengths) == ("synthetic", "synthetic", None)
    assert world.provenance.details == {"seed": 3, "portuguese_share": 0.5, "generator_version": GENERATOR_VERSION}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SyntheticWorld(0, 30), "from 0 .* to 1"),
        (lambda: SyntheticWorld(0, math.nan), "portuguese_share is nan"),
        (lambda: SyntheticWorld(0).events(-1, 0, 1), "no history -1"),
        (lambda: SyntheticWorld(0).events(0, 5, 4), "rising range"),
        (lambda: SyntheticWorld(0).events(0, 0, MAX_EVENTS + 1), "100,000,000"),
        (lambda: SyntheticWorld(0).questions(0, 1), "stage 0"),
        (lambda: SyntheticWorld(0).questions(MAX_EVENTS + 1, 1), "100,000,000"),
        (lambda: SyntheticWorld(0).questions(10, -1), "-1 questions"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(call, message):
    with pytest.raises(WorkloadError, match=message):
        call()
