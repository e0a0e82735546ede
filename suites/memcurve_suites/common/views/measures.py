"""The columns that several suites' first screens share."""

from memcurve_analysis.results import Results, Stage
from memcurve_analysis.standings import Measure

PLANTED = "planted facts only test that a system works, and rank nothing"
NO_COST = "Cost is not compared here: the scaling suite does that."

DISK = Measure("Disk", "disk_bytes", "All that it keeps on disk, with indexes and logs.", "{} of disk", noun="disk")
QUERY = Measure(
    "Query time", "retrieve_ms_p50", "The median time to answer one query.", "{} a query", noun="query time"
)
ACCURACY = Measure(
    "Answer accuracy",
    "answer_accuracy",
    "The share of questions that one language model answers rightly from the system's results.",
    "an answer accuracy of {}",
    better="higher",
)


def recall(k: int) -> Measure:
    meaning = f"The share of the facts needed for an answer that are in the top {k} results. 1 is all."
    return Measure(f"Recall@{k}", f"recall@{k}", meaning, "a recall of {}", better="higher")


def has_real_reader(results: Results) -> bool:
    reader = results.manifest.chat_models.get("reader")
    return bool(reader and not reader.scripted)


def why_recall_ranks_nothing(results: Results, stage: Stage) -> str:
    """Empty where it ranks."""
    if results.manifest.workload.planted:
        return PLANTED
    return f"{results.k} results can hold the whole history, so that ranks nothing" * (
        results.vacuous_share(stage) == 1
    )
