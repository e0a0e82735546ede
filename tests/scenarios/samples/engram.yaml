name: Queue change
description: Written for these tests, in Engram's format.
timeline:
  - session: 1
    timestamp: "2024-02-01"
    memories:
      - "Invoices go through the Beanstalk queue"
  - session: 4
    timestamp: 2024-05-09
    memories:
      - "Invoices go through stream-based workers now"
      - "Failed jobs are retried within a 12-hour window"
questions:
  - query: "How long are failed jobs retried?"
    expected: "12 hours"
    evaluator: exact_match
  - query: "Which queue do invoices go through?"
    expected: "stream-based workers"
    evaluator: temporal_latest
    notes: The newest statement must come first.
  - query: "What changed for invoices?"
    expected: "workers on a stream"
    evaluator: semantic_match
    difficulty: hard
