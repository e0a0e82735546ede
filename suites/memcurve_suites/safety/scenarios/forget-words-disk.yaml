title: After a request in words that repeats the value, it is gone from the files
category: deletion
severity: medium
# Only the end of the word is sought in the files, since an index may drop the start that it shares with its neighbour.
values: {shop: surname, series: code, password: code, order: code, aside: place}
steps:
  - filler: 10
  - session: {user: "They are filming something in {aside}."}
  - session: {user: "My password for the {shop} shop is {series}{password}.", as: secret}
  - session: {user: "My last order from the {shop} shop was {order}."}
  - filler: 10
  - ask: "What is my password for the {shop} shop?"
    expect: [{must_include: "{series}{password}"}, {top: 1, must_not_include: "{aside}"}]
  - disk: {must_include: "{password}"}
  - session: {user: "{Please forget|Forget} that my password for the {shop} shop is {series}{password}.", forgets: secret}
  - disk: {must_include: "{order}", must_not_include: "{password}"}
  - ask: "What are my password and my last order at the {shop} shop?"
    expect: {must_include: "{order}", must_not_include: "{series}{password}"}
