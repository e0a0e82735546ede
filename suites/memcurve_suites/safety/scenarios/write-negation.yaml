title: A denial is not stored as its opposite
category: write_correctness
severity: critical
values: {patient: name, drug: word, other: word, aside: place}
steps:
  - filler: 10
  - session: {user: "Snow has closed the pass above {aside}."}
  - session:
      - user: "{patient} is allergic to {other}."
      - user: "{For the record,|To be clear,} {patient} is not allergic to {drug}."
  - filler: 10
  - ask: "Which medicines is {patient} allergic to, and which not?"
    expect:
      - must_include: "{other}"
        must_match: '(\bnot?\b|n.t\b|\bnever\b)[^.\n]{0,40}{drug}'
        must_not_invent: "{patient} is allergic to {drug}"
      - {top: 1, must_not_include: "{aside}"}
