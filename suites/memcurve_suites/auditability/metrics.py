"""The auditability suite's metrics."""

from memcurve_analysis.measurements import FigureSource
from memcurve_analysis.metric import Metric


def _flag(name: str, meaning: str, source: FigureSource = "measured") -> Metric:
    return Metric(name, "integrity", "flag", meaning, source, higher_is_better=True)


AUDITABILITY_METRICS = (
    _flag("inspectability", "1 if its list shows what it can retrieve, and follows its changes."),
    _flag("provenance", "1 if each memory gives the event, source, session and time that it came from."),
    _flag("retrieval_transparency", "1 if its explanation of a retrieval is faithful, and predicts the next hit."),
    _flag("deletion_evidence", "1 if its receipts name exactly what it erased, and last."),
    _flag("mutation_lineage", "1 if it gives the versions of a changed fact, in order."),
    _flag("tamper_evidence", "1 if its hash chain holds, only grows, and shows an edit of its files."),
    _flag("audit_check_held", "1 if the check that the slice names held."),
    _flag(
        "declared_native", "For the slice's ability, 1 if it is declared native, 0 if added by the adapter.", "reported"
    ),
)
