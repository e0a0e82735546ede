# The BM25 baseline of LongMemEval's authors, with their metrics. First: memcurve data longmemeval.
workload: longmemeval
k: 50
options: {granularity: session, user_turns_only: true}
systems: [bm25-okapi]
