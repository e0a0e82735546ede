"""Storing a diary's events, off the clock."""

from collections.abc import Sequence

from memcurve_contract.client import Client
from memcurve_suites.api import Cell
from memcurve_suites.common.options import CommonOptions
from memcurve_suites.common.writing import require_stored, settle
from memcurve_suites.durability.events import Diary


def send(client: Client, diary: Diary, numbers: Sequence[int]) -> None:
    """One request, which is acknowledged unless this raises."""
    require_stored(client.store_encoded(diary.agent, diary.encoded(numbers)), len(numbers))


def batches(cell: Cell, numbers: Sequence[int], options: CommonOptions) -> list[Sequence[int]]:
    size = min(options.batch, cell.info.max_batch)
    return [numbers[first : first + size] for first in range(0, len(numbers), size)]


def store_all(cell: Cell, diary: Diary, options: CommonOptions) -> None:
    """Returns once the system has settled."""
    for batch in batches(cell, range(len(diary.texts)), options):
        send(cell.client, diary, batch)
    settle(cell, [diary.agent], options.settle_timeout_s)
