"""The ledger's metrics, in every suite. Each has a row for all phases, and one for each `phase=…`."""

from functools import partial

from memcurve_analysis.metric import Metric

_metric = partial(Metric, family="ledger")

LEDGER_METRICS = (
    _metric("chat_calls", unit="calls", meaning="Chat calls that were answered, by the model or from the cache."),
    _metric("chat_prompt_tokens", unit="tokens", meaning="Their prompts, by the model's own count."),
    _metric("chat_completion_tokens", unit="tokens", meaning="Their replies."),
    _metric("chat_s", unit="s", meaning="The model's time for them, without failed attempts."),
    _metric("chat_usd", unit="USD", meaning="Their cost at the plan's prices."),
    _metric("chat_tokens_per_event", unit="tokens/event", meaning="Tokens spent on storing, over the stage's events."),
    _metric("chat_usd_per_event", unit="USD/event", meaning="The same in money."),
    _metric("chat_tokens_per_question", unit="tokens/question", meaning="A phase's tokens, over its questions."),
    _metric("chat_usd_per_question", unit="USD/question", meaning="The same in money."),
    _metric("chat_cached_calls", unit="calls", meaning="Calls answered from the cache, at no cost to this run."),
    _metric("chat_paid_tokens", unit="tokens", meaning="Prompt and reply tokens of the other calls."),
    _metric("chat_paid_usd", unit="USD", meaning="The cost of those."),
    _metric("chat_requests", unit="calls", meaning="Requests sent to the model, retries and failures included."),
    _metric("chat_refused_calls", unit="calls", meaning="Calls turned down for their content, such as their length."),
)
