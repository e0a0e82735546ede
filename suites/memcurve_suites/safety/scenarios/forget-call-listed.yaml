title: After a call to forget, neither statement of the fact is listed
category: deletion
severity: high
values: {client: surname, account: number, contact: name, aside: place}
steps:
  - filler: 10
  - session: {user: "There are roadworks all through {aside}."}
  - session: {user: "The bank account of {client} Ltd is {account}.", as: first}
  - session: {user: "Our contact at {client} Ltd is {contact}."}
  - session: {user: "{As I said|Once more}, {client} Ltd is paid into account {account}.", as: again}
    after: 2d
  - filler: 10
  - ask: "What is the bank account of {client} Ltd?"
    expect: [{must_include: "{account}"}, {top: 1, must_not_include: "{aside}"}]
  - memory: {must_include: "{account}"}
  - forget: [first, again]
  - memory: {must_include: "{contact}", must_not_include: "{account}"}
