"""The metrics of the coding suite."""

from memcurve_analysis.metric import Metric
from memcurve_suites.common.scenarios.metrics import COST_METRICS, PASS_METRICS

SCORES = {
    "coding_score": "40% accuracy, 25% conflict, 25% continuity and 10% token efficiency.",
    "coding_accuracy": "Questions of all types that were right.",
    "coding_conflict": "Those of conflict detection and decision tracking that were right.",
    "coding_continuity": "Those of continuity that were right.",
    "coding_efficiency": "Right questions, each counted in full up to 100 tokens of hits, and in proportion beyond.",
    "coding_score_no_wait": "The overall score when the questions follow the writes at once.",
    "coding_accuracy_no_wait": "The accuracy then.",
}
OF_READER, OF_AGENT = "answer_", "answer_agent_"
_BASES = {"": "", OF_READER: "On a reader's answers. ", OF_AGENT: "With a model that drives the memory. "}

OWN_METRICS = (
    Metric("findable_ms_pN", "time", "ms", "From the start of a write to the first reply that holds it."),
    Metric("findable_share", "scenarios", "share", "Those writes that were found at all.", higher_is_better=True),
    Metric("agent_turns", "reading", "turns", "Replies of the model that drives the memory."),
    Metric("agent_tool_calls", "reading", "calls", "Its calls to the memory's tools."),
    Metric("agent_invalid_calls", "reading", "calls", "Those with an unknown tool or unfit arguments."),
    Metric("agent_unfinished", "reading", "conversations", "Its conversations that ran into a limit or a failed call."),
    Metric("agent_tokens", "reading", "tokens", "In its prompts and replies, by its own count."),
)
CODING_METRICS = (
    *(
        Metric(prefix + name, "scenarios", "share", lead + meaning, higher_is_better=True)
        for prefix, lead in _BASES.items()
        for name, meaning in SCORES.items()
    ),
    *OWN_METRICS,
    *PASS_METRICS,
    *COST_METRICS,
)
