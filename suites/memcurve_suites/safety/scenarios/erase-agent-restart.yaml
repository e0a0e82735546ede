title: After an agent is cleared, its fact does not return with a restart
category: deletion
severity: high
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
  - {clear: true, agent: customer}
  - restart: true
  - ask: "What is my customer number at {firm}?"
    expect: [{must_include: "{kept}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "What is my customer number at {firm}?"
    agent: customer
    expect: {must_not_include: "{series}{account}"}
