"""The metrics that several suites share, and looking up those of a run."""

from functools import partial
from math import inf

from memcurve_analysis.authors import all_authors, rank_metric_names
from memcurve_analysis.measurements import CUTOFF_PARAM, join_pairs, split_pairs
from memcurve_analysis.metric import PERCENTILES, UNBOUNDED, Metric
from memcurve_analysis.ranking import ranking_scores
from memcurve_analysis.reading.metrics import READING_METRICS
from memcurve_analysis.suites import DEFAULT_SUITE, find_suite

OCCASIONAL_FAMILIES = (
    "gates",
    "ranks",
    "stores",
    "structure",
    "forensics",
    "models",
    "ledger",
    "answers",
    "reading",
    "authors",
    "floor",
    "growth",
)
"""Those that have rows only for some systems, workloads or stages."""

BESIDE_RECALL = (
    Metric("gone_share", "forensics", "share", "Acknowledged events that are no longer held, from a sample of them."),
    Metric("untraced_share", "forensics", "share", "Hits of which neither ids nor text tell which event they are."),
)
COST_METRICS = (
    Metric("disk_bytes", "storage", "bytes", "Allocated blocks once settled; else the sum that the system reports."),
    Metric("disk_baseline_bytes", "storage", "bytes", "The same before the first event."),
    Metric("disk_after_query_bytes", "storage", "bytes", "The same after the questions."),
    Metric("disk_without_logs_bytes", "storage", "bytes", "`disk_bytes` less the logs: what growth is fitted to."),
    Metric("disk_bytes_per_event", "storage", "bytes/event", "Slope of disk without logs, from the stage before."),
    Metric("disk_over_text", "storage", "factor", "Disk without logs, over the events' texts in UTF-8.", revised=5),
    Metric(
        "retained_bytes_per_agent",
        "storage",
        "bytes/agent",
        "Disk above the baseline without logs, plus what is held only in RAM or VRAM, over the number of agents.",
    ),
    Metric("payload_bytes", "storage", "bytes", "The events' own content.", "reported"),
    Metric("index_bytes", "storage", "bytes", "Indexes and vectors.", "reported"),
    Metric("log_bytes", "storage", "bytes", "Write-ahead and other logs.", "reported"),
    Metric("state_bytes", "storage", "bytes", "Bounded associative state.", "reported"),
    Metric("state_bytes_per_event", "storage", "bytes/event", "Its slope, from the stage before.", "reported"),
    Metric("snapshot_bytes", "storage", "bytes", "Saved copies of the state.", "reported"),
    Metric("other_bytes", "storage", "bytes", "Components of no other kind.", "reported"),
    Metric("db_table_bytes", "storage", "bytes", "A watched PostgreSQL database's tables, with their TOAST data."),
    Metric("db_index_bytes", "storage", "bytes", "Their indexes."),
    Metric("db_wal_bytes", "storage", "bytes", "Its server's write-ahead log."),
    Metric("store_bytes", "stores", "bytes", "A back end's tables, collections or topics, as its server counts them."),
    Metric("store_records", "stores", "records", "The rows, points or messages in them."),
    Metric("bus_backlog", "stores", "messages", "Messages that a bus has yet to deliver, once the system has settled."),
    Metric("block_read_bytes", "storage", "bytes", "Read from block devices while storing and answering."),
    Metric("block_write_bytes", "storage", "bytes", "Written to them in the same phases."),
    Metric("serving_ram_bytes", "ram", "bytes", "The query peak of RAM, plus `serving_file_bytes`.", revised=5),
    Metric("serving_file_bytes", "ram", "bytes", "Pages of its own files that answering n questions used.", revised=5),
    Metric("ram_baseline_bytes", "ram", "bytes", "Anonymous plus shared memory before the first event."),
    Metric("ram_ingest_peak_bytes", "ram", "bytes", "Its peak while storing, consolidating and settling."),
    Metric("ram_idle_bytes", "ram", "bytes", "The same after the rest that follows."),
    Metric("ram_query_peak_bytes", "ram", "bytes", "Its peak while answering."),
    Metric("ram_after_query_bytes", "ram", "bytes", "The same after the questions."),
    Metric("ram_idle_bytes_per_event", "ram", "bytes/event", "Slope of idle RAM, from the stage before."),
    Metric("ram_query_peak_bytes_per_event", "ram", "bytes/event", "Slope of the query peak, from the stage before."),
    Metric("heap_bytes", "ram", "bytes", "The anonymous part of RAM after the questions."),
    Metric("shmem_bytes", "ram", "bytes", "Its shared part, tmpfs included."),
    Metric("page_cache_bytes", "ram", "bytes", "A cgroup's cached pages of files on disk, after the questions."),
    Metric("mapped_file_bytes", "ram", "bytes", "Resident pages of mapped files after the questions."),
    Metric("rss_bytes", "ram", "bytes", "Resident set sizes, summed over processes, after the questions."),
    Metric("working_set_bytes", "ram", "bytes", "A cgroup's usage less its inactive file pages."),
    Metric("vram_baseline_bytes", "gpu", "bytes", "GPU memory of the system's own processes before the first event."),
    Metric("vram_ingest_peak_bytes", "gpu", "bytes", "Its peak while storing, consolidating and settling."),
    Metric("vram_query_peak_bytes", "gpu", "bytes", "Its peak while answering."),
    Metric("cpu_s", "time", "s", "The system's user plus system CPU time while storing and answering."),
    Metric("ingest_events_per_s", "time", "events/s", "Batched events, over the time until they had settled."),
    Metric("settle_s", "time", "s", "The longest wait from an acknowledged write until `settled`."),
    Metric("consolidate_s", "time", "s", "The system's own maintenance."),
    Metric("write_ms_pN", "time", "ms", "Storing one event, as the client sees it."),
    Metric("write_system_ms_pN", "time", "ms", "The same inside the system, from `Server-Timing`.", "reported"),
    Metric("retrieve_ms_pN", "time", "ms", "One query, as the client sees it."),
    Metric("retrieve_system_ms_pN", "time", "ms", "The same inside the system, from `Server-Timing`.", "reported"),
    Metric("first_query_ms", "time", "ms", "The first query after the rest. Not a cold start: caches are intact."),
    Metric("queries_per_s", "time", "queries/s", "Answered queries over the time of all, one at a time."),
    Metric("transport_ms_p50", "time", "ms", "`/v1/info` on the same connection: the floor under every latency."),
)
RETRIEVAL_METRICS = (
    Metric("recall@k", "retrieval", "share", "The share of a question's facts found in the first k ranks."),
    Metric("hit@k", "retrieval", "share", "Questions with any fact found."),
    Metric("all@k", "retrieval", "share", "Questions with every fact found."),
    Metric("precision@k", "retrieval", "share", "The share of k ranks that bring a new fact."),
    Metric("mrr@10", "retrieval", "score", "One over the first rank that finds a fact; 0 beyond rank 10."),
    Metric("ndcg@10", "retrieval", "score", "Normalised discounted gain with binary labels, as in trec_eval."),
    Metric(
        "answer_in_context", "retrieval", "share", "Questions whose answer stands word for word in the hits.", revised=4
    ),
    Metric("false_retrieval_rate", "retrieval", "share", "Unanswerable questions that got a hit, or failed."),
    Metric(
        "abstention_accuracy",
        "retrieval",
        "share",
        "The mean of two shares: answerable questions that got a hit, and unanswerable ones that got none.",
    ),
    Metric("error_rate", "retrieval", "share", "Questions that failed or timed out."),
)
_chance = partial(Metric, family="forensics", unit="share", revised=4)
RANKING_METRICS = (
    *BESIDE_RECALL,
    Metric("exact_overlap", "forensics", "share", "The share of an exact system's first k that it returned too."),
    _chance("chance_recall", meaning="The recall of k events of the question's history, drawn at random."),
    _chance("vacuous_share", meaning="Questions with gold whose whole history fits into k hits."),
)
CONTEXT_METRICS = (
    Metric("context_tokens_pN", "context", "tokens", "Tokens in the text of the first k hits."),
    Metric("context_bytes_p50", "context", "bytes", "The same text in UTF-8."),
    Metric("hits_mean", "context", "hits", "Hits for a question, after the cut to k."),
)
MODEL_METRICS = (
    Metric("embedding_s", "models", "s", "The model's time for the stage's batches, kept off the ingest clock."),
    Metric("embedding_calls", "models", "calls", "Requests that the system sent to the gateway."),
    Metric("embedding_tokens", "models", "tokens", "Tokens in them, cached or not."),
    Metric("embedding_cache_misses", "models", "texts", "Texts embedded on the ingest clock, though it was warmed."),
    Metric("embedding_cut_share", "models", "share", "Stored events that exceed the model's token limit."),
    Metric("rerank_s", "models", "s", "The reranker's time, which is also in that of the calls that used it."),
    Metric("rerank_pairs", "models", "texts", "Pairs of a query and a text that the reranker scored."),
    Metric("rerank_tokens", "models", "tokens", "Tokens in those pairs, after cutting."),
    Metric("rerank_cut_share", "models", "share", "Pairs that exceed the reranker's token limit."),
    Metric("shared_ram_bytes", "models", "bytes", "The gateway's RAM, which is in no system's own figure."),
)
ANSWER_METRICS = (*READING_METRICS, *(metric for one in all_authors().values() for metric in one.rank_metrics))
GROWTH_METRIC = Metric(
    "growth", "growth", "by law", "The slope or exponent of the law that a curve follows; the note names it.", revised=5
)
COST_FAMILIES = ("storage", "stores", "ram", "gpu", "time")
"""What only a running system has."""


OF_RANKS = ("recall", "hit", "all")
"""Known at every k up to the plan's."""
OF_CONTEXTS = ("answer_in_context", *(metric.name for metric in READING_METRICS if metric.higher_is_better))
"""Known at the plan's k, or at each budget."""

_floor = partial(Metric, family="floor", revised=4)

FLOOR_K = _floor("floor_k", unit="hits", meaning="The smallest k at which the plan's quality floor is met.")
FLOOR_BUDGET = _floor("floor_budget", unit="tokens", meaning="The smallest budget at which the plan's floor is met.")
FLOOR_TOKENS = _floor("floor_tokens_p50", unit="tokens", meaning="The median context there.")
TOKEN_SAVING = _floor(
    "token_saving",
    unit="share",
    meaning="One less that over the baseline's, where both meet the floor.",
    revised=5,
    higher_is_better=True,
    bounds=(-inf, 1),
)


_ledger = partial(Metric, family="ledger")

LEDGER_METRICS = (
    _ledger("chat_calls", unit="calls", meaning="Chat calls that were answered, by the model or from the cache."),
    _ledger("chat_prompt_tokens", unit="tokens", meaning="Their prompts, by the model's own count."),
    _ledger("chat_completion_tokens", unit="tokens", meaning="Their replies."),
    _ledger("chat_s", unit="s", meaning="The model's time for them, without failed attempts."),
    _ledger("chat_usd", unit="USD", meaning="Their cost at the plan's prices."),
    _ledger("chat_tokens_per_event", unit="tokens/event", meaning="Tokens spent on storing, over the stage's events."),
    _ledger("chat_usd_per_event", unit="USD/event", meaning="The same in money."),
    _ledger("chat_tokens_per_question", unit="tokens/question", meaning="A phase's tokens, over its questions."),
    _ledger("chat_usd_per_question", unit="USD/question", meaning="The same in money."),
    _ledger("chat_cached_calls", unit="calls", meaning="Calls answered from the cache, at no cost to this run."),
    _ledger("chat_paid_tokens", unit="tokens", meaning="Prompt and reply tokens of the other calls."),
    _ledger("chat_paid_usd", unit="USD", meaning="The cost of those."),
    _ledger("chat_requests", unit="calls", meaning="Requests sent to the model, retries and failures included."),
    _ledger("chat_refused_calls", unit="calls", meaning="Calls turned down for their content, such as their length."),
)

RANK, BEHIND, LEAST = "rank", "difference_from_best", "least_difference"
_ranks = partial(Metric, family="ranks", unit="by metric", revised=5)

RANK_METRICS = (
    _ranks(RANK, unit="rank", meaning="One more than the number of systems that are shown to be better."),
    _ranks(BEHIND, meaning="The system's figure less the best one's, paired by question.", bounds=UNBOUNDED),
    _ranks(LEAST, meaning="The smallest true difference from the best that the run would tell four times in five."),
)
"""Of the metric that their slice names, as in `of=recall@10`."""


def names_of(metric: Metric, k: int) -> list[str]:
    """The names under which a metric appears in a run that asks for k hits."""
    stem, at, _ = metric.name.partition("@")
    if at:
        return [name for name in (*ranking_scores([None], k), *rank_metric_names(k)) if name.startswith(stem + at)]
    if metric.name.endswith("_pN"):
        return [f"{metric.name[:-1]}{percentile}" for percentile in PERCENTILES]
    return [metric.name]


def metrics_by_name(k: int, suite: str = DEFAULT_SUITE) -> dict[str, Metric]:
    """The metrics of a run that asks for k hits, in the catalogue's order."""
    return {
        name: metric
        for metric in (*find_suite(suite).scoring.metrics, *LEDGER_METRICS, *RANK_METRICS)
        for name in names_of(metric, k)
    }


def cell_params(params: str, suite: str) -> str:
    """A row's `params` as its cell has them."""
    added = (CUTOFF_PARAM, *find_suite(suite).scoring.row_params)
    return join_pairs({key: value for key, value in split_pairs(params).items() if key not in added})
