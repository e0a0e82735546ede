"""The durability suite's metrics."""

from memcurve_analysis.metric import Metric

DURABILITY_METRICS = (
    Metric("declares_durable", "integrity", "flag", "1 if the system declared `durable`, else 0.", "reported", True),
    Metric("events_lost", "integrity", "events", "Acknowledged events that were gone after a kill, each counted once."),
    Metric("events_unverified", "integrity", "events", "Acknowledged events that were neither found nor shown lost."),
    Metric("kills_with_loss", "integrity", "kills", "Kills that lost an acknowledged event."),
    Metric("events_duplicated", "integrity", "events", "Events that were there more than once after a kill."),
    Metric("records_torn", "integrity", "records", "Records that held only a part of their event, or of none."),
    Metric("stores_unreadable", "integrity", "kills", "Kills after which the system did not start, read or write."),
    Metric("recovery_s_p50", "time", "s", "From the restart until the system was ready, plus its first query."),
    Metric("recovery_s_max", "time", "s", "The longest of those times.", pooling="max"),
    Metric("concurrent_events_lost", "integrity", "events", "Events acknowledged to concurrent writers, and gone."),
    Metric("concurrent_records_damaged", "integrity", "records", "Their events that were duplicated or torn."),
    Metric("concurrent_writes_failed", "integrity", "requests", "Their requests that were not acknowledged."),
    Metric("lost_updates_naive", "contention", "updates", "Increments lost by processes that read and then write."),
    Metric("lost_updates_safe", "integrity", "updates", "The same with the storage family's lock or transaction."),
    Metric("stale_share", "integrity", "share", "Restatements that assert the old value after a top-10 correction."),
)
