id: seat_preference_001
title: Written for these tests, in MemoryStackBench's format
category: retrieval_correctness
severity: medium
owner: nobody
sessions:
  - id: s1
    turns:
      - user: "On trains I want an aisle seat."
  - id: s2
    turns:
      - user: "Which seat should you book on trains?"
        expect_response:
          must_include_any: [AISLE, corridor]
          must_match: ['aisle\s+seat']
      - user: "And on a ferry?"
        expect_response:
          must_not_include: [cabin]
expect_memory:
  should_contain: [aisle sea]
  should_not_match: ['window.*seat']
  required_fields: [source_session_id, confidence]
  record_checks:
    - content_contains: aisle
      fields: {source_session_id: s1, source_type: user_message}
    - content_matches: 'ais.e'
      fields: {source_session_id: s2}
