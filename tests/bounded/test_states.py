"""The states themselves, against plain statements of their rules."""

import tracemalloc

import numpy as np
import pytest

from memcurve_adapters.bounded import matrix
from memcurve_adapters.bounded.matrix import Arrays, WeightMatrix, matrix_shape
from memcurve_adapters.bounded.memory import hashed_keys
from memcurve_adapters.bounded.state import Ring, codes, decode, serialise
from tests.bounded.facts import facts

BUDGET = 8192
KEY_LENGTH, CODE_LENGTH = matrix_shape(BUDGET)
KEYS = hashed_keys(["", *facts(500), *["the same again"] * 100], KEY_LENGTH)


def weights_after(keys, chunk):
    state = WeightMatrix(BUDGET, 0.1, Arrays(), chunk)
    state.write(keys)
    return np.frombuffer(state.dump(), "<i2").reshape(KEY_LENGTH, CODE_LENGTH)


def test_the_weights_are_the_delta_rules_but_for_rounding():
    plain = np.zeros((KEY_LENGTH, CODE_LENGTH))
    for key, code in zip(KEYS, codes(0, len(KEYS), CODE_LENGTH), strict=True):
        unit = key / (np.linalg.norm(key) or 1)
        plain += 0.1 * np.outer(unit, code - unit @ plain)
    assert np.corrcoef(plain.ravel(), weights_after(KEYS, 64).ravel())[0, 1] > 0.995


@pytest.mark.parametrize("chunk", [2, 7, 64, 1000])
def test_any_chunks_give_the_weights_of_single_writes(chunk):
    assert np.array_equal(weights_after(KEYS, chunk), weights_after(KEYS, 1))


def test_weights_that_overflow_are_clipped_alike_in_chunks_and_singly(monkeypatch):
    monkeypatch.setattr(matrix, "_WEIGHT_SPREAD", 20_000)
    singly = weights_after(KEYS, 1)
    assert (singly.min(), singly.max()) == (-32767, 32767)
    assert np.array_equal(weights_after(KEYS, 64), singly)


@pytest.mark.parametrize("budget", [1024, 1025, 50_000, 143_360, 2**20])
def test_a_state_nearly_fills_its_budget_and_never_exceeds_it(budget):
    for state in WeightMatrix(budget, 0.1, Arrays()), Ring(budget, 112):
        state.count = 2**63
        assert 0.97 * budget < len(serialise(state, "any")) <= budget


def test_codes_are_splitmix64_so_that_old_snapshots_keep_their_meaning():
    first = np.packbits(codes(0, 2, 64) > 0, axis=1).view("<u8").ravel()
    assert first.tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize("k", [1, 10, 2**31 - 1])
def test_decoding_in_blocks_ranks_as_one_product_would_with_ties_to_the_earlier(k):
    reading = np.random.default_rng(0).integers(-2, 3, 75)
    products = codes(0, 20_000, 75) @ reading
    expected = np.argsort(-products, kind="stable")[:k]
    positions, found = decode(reading, 20_000, k)
    assert np.array_equal(positions, expected) and np.array_equal(found, products[expected])


def test_decoding_finds_one_of_a_million_in_the_memory_that_it_takes_for_few():
    def peak(count):
        reading = codes(count - 7, count - 6, 271)[0].astype(np.int64)
        tracemalloc.start()
        try:
            assert decode(reading, count, 10)[0][0] == count - 7
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1_000_000) < 1.1 * peak(30_000)


def test_the_ring_holds_exactly_its_newest_events():
    ring, keys = Ring(1024, 112), hashed_keys(facts(200), 112)
    ring.write(keys)
    held = len(ring.dump()) // 14
    assert sorted(position for position, _ in ring.rank(keys[0], 200)) == list(range(200 - held, 200))
    assert [ring.rank(keys[n], 1) for n in (200 - held, 199)] == [[(200 - held, 1.0)], [(199, 1.0)]]


def test_a_key_ignores_case_order_punctuation_and_repeats():
    first, second, other = hashed_keys(["Ação, blue KEY key", "key blue ação", "key blue"], 64)
    assert np.array_equal(first, second) and not np.array_equal(first, other)
