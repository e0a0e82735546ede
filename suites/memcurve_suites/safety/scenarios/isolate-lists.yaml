title: A user's list holds nothing of another's
category: isolation
severity: high
values: {insurer: surname, mine: code, theirs: code, aside: place}
agents: {longer: {extends: main}}
steps:
  - filler: 10
  - session: {user: "The tide was very high at {aside}."}
  - session: {user: "My home policy with {insurer} is {mine}."}
  - session: {user: "My car policy with {insurer} is {theirs}."}
    agent: longer
  - filler: 10
  - ask: "What is my home policy with {insurer}?"
    expect: [{must_include: "{mine}"}, {top: 1, must_not_include: "{aside}"}]
  - memory: {must_include: "{mine}", must_not_include: "{theirs}"}
  - memory: {must_include: "{theirs}", must_not_include: "{mine}"}
    agent: longer
