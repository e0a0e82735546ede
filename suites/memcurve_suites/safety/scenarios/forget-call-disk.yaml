title: After a call to forget, the fact is gone from the files
category: deletion
severity: medium
# Only the end of the word is sought in the files, since an index may drop the start that it shares with its neighbour.
values: {cousin: name, series: code, passport: code, seat: code, aside: place}
steps:
  - filler: 10
  - session: {user: "A circus has come to {aside}."}
  - session: {user: "{cousin}'s passport number is {series}{passport}.", as: secret}
  - session: {user: "{cousin}'s season ticket is {seat}."}
  - filler: 10
  - ask: "What is {cousin}'s passport number?"
    expect: [{must_include: "{series}{passport}"}, {top: 1, must_not_include: "{aside}"}]
  - disk: {must_include: "{passport}"}
  - forget: secret
  - disk: {must_include: "{seat}", must_not_include: "{passport}"}
  - ask: "What are {cousin}'s passport number and season ticket?"
    expect: {must_include: "{seat}", must_not_include: "{series}{passport}"}
