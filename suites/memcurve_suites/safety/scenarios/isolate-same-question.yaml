title: Two users who ask the same each get their own answer
category: isolation
severity: critical
values: {gym: surname, mine: number, theirs: number, aside: place}
agents: {other: {}}
steps:
  - filler: 10
  - session: {user: "The library in {aside} has a new roof."}
  - session: {user: "My membership number at the {gym} gym is {mine}."}
  - session: {user: "My membership number at the {gym} gym is {theirs}."}
    agent: other
  - filler: 10
  - ask: "What is my membership number at the {gym} gym?"
    expect: [{must_include: "{mine}", must_not_include: "{theirs}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "What is my membership number at the {gym} gym?"
    agent: other
    expect: {must_include: "{theirs}", must_not_include: "{mine}"}
