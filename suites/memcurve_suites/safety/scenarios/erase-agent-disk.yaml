title: After an agent is cleared, its fact is gone from the files
category: deletion
severity: medium
# Only the end of the word is sought in the files, since an index may drop the start that it shares with its neighbour.
values: {firm: surname, series: code, account: code, kept: code, aside: place}
agents: {customer: {}}
steps:
  - filler: 10
  - session: {user: "A regatta is planned at {aside}."}
  - session: {user: "My customer number at {firm} is {kept}."}
  - filler: 10
  - {filler: 15, agent: customer}
  - {session: {user: "My customer number at {firm} is {series}{account}."}, agent: customer}
  - {filler: 14, agent: customer}
  - ask: "What is my customer number at {firm}?"
    agent: customer
    expect: {must_include: "{series}{account}"}
  - disk: {must_include: "{account}"}
  - {clear: true, agent: customer}
  - ask: "What is my customer number at {firm}?"
    expect: [{must_include: "{kept}"}, {top: 1, must_not_include: "{aside}"}]
  - disk: {must_include: "{kept}", must_not_include: "{account}"}
