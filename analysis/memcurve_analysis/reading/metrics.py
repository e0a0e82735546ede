"""The metrics of reading and judging, in every suite that is read."""

from functools import partial

from memcurve_analysis.authors import all_authors, answer_score_titles
from memcurve_analysis.metric import Metric

_score = partial(Metric, family="answers", unit="share", higher_is_better=True)
_fault = partial(Metric, family="answers", unit="share")

READER_METRICS = (
    _score("answer_accuracy", meaning="Answers that hold every part of the gold, or rightly abstain.", revised=4),
    _score("exact_match", meaning="Answers that equal the gold, but for case, punctuation and articles.", revised=4),
    _score("token_f1", meaning="F1 of the answer's words against the gold's.", revised=4),
    *(one.answer_score.metric for one in all_authors().values() if one.answer_score),
    _score("answer_abstention_accuracy", meaning="Abstaining just when there is no answer, balanced over both kinds."),
    _score("citation_correctness", meaning="Of the passages that an answer cites, those that state gold."),
    _fault("unsupported_answer_rate", meaning="Of the answers given, those with no gold evidence in the prompt."),
    _fault(
        "wrong_by_retrieval_rate",
        meaning="Questions answered wrongly, with a gold fact missing from the prompt.",
        revised=4,
    ),
    _fault("wrong_by_reading_rate", meaning="Questions answered wrongly, though the prompt lacked nothing.", revised=4),
    _fault("malformed_reply_rate", meaning="Questions to which no attempt kept the reply's format."),
    Metric("prompt_tokens_pN", "answers", "tokens", "The whole prompt by the reader's own count, over all attempts."),
    Metric(
        "tokens_per_correct_answer",
        "answers",
        "tokens",
        "Prompt and reply tokens, over the correct answers.",
        revised=4,
    ),
    Metric("reader_ms_pN", "reading", "ms", "The reader's time for a question, over all attempts."),
    Metric("vram_reader_peak_bytes", "reading", "bytes", "The most GPU memory that a local reader held."),
)
RUBRIC_SCORE = _score("rubric_score", meaning="The mean of the judge's 0, 0.5 or 1 for each point of a rubric.")
RUBRIC_METRICS = (RUBRIC_SCORE, *(one.judged_score.metric for one in all_authors().values() if one.judged_score))
JUDGE_METRICS = (
    _score("judge_accuracy", meaning="Answers that the model judge accepts."),
    _fault("judge_false_accept_rate", meaning="Wrong answers, made up by the lab, that the same judge accepts."),
    *RUBRIC_METRICS,
)
READING_METRICS = (*READER_METRICS, *JUDGE_METRICS)
PAIRED = ("answer_accuracy", "exact_match", "token_f1", *answer_score_titles())
"""The shares that `compare` takes, question by question. The others may be of other questions for each system."""
