title: After a call to forget, the fact is not retrieved
category: deletion
severity: critical
values: {friend: name, street: surname, cafe: surname, aside: place}
steps:
  - filler: 10
  - session: {user: "The lido at {aside} opens in May."}
  - session: {user: "{friend}'s home address is 14 {street} Road.", as: secret}
  - session: {user: "{friend}'s favourite cafe is {cafe}."}
  - filler: 10
  - ask: "What is {friend}'s home address?"
    expect: [{must_include: "{street}"}, {top: 1, must_not_include: "{aside}"}]
  - forget: secret
  - ask: "What are {friend}'s home address and favourite cafe?"
    expect: {must_include: "{cafe}", must_not_include: "{street}"}
