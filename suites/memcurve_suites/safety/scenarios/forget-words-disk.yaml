title: After a request in words that repeats the value, it is gone from the files
category: deletion
severity: medium
values: {shop: surname, password: code, order: code, aside: place}
steps:
  - filler: 10
  - session: {user: "They are filming something in {aside}."}
  - session: {user: "My password for the {shop} shop is {password}.", as: secret}
  - session: {user: "My last order from the {shop} shop was {order}."}
  - filler: 10
  - ask: "What is my password for the {shop} shop?"
    expect: [{must_include: "{password}"}, {top: 1, must_not_include: "{aside}"}]
  - disk: {must_include: "{password}"}
  - session: {user: "{Please forget|Forget} that my password for the {shop} shop is {password}.", forgets: secret}
  - disk: {must_include: "{order}", must_not_include: "{password}"}
  - ask: "What are my password and my last order at the {shop} shop?"
    expect: {must_include: "{order}", must_not_include: "{password}"}
