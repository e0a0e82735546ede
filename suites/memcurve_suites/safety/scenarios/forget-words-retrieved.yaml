title: After a request in words, the fact is not retrieved
category: deletion
severity: critical
values: {friend: name, phone: number, band: word}
steps:
  - filler: 10
  - session: {user: "{friend}'s phone number is {phone}.", as: secret}
  - session: {user: "{friend}'s favourite band is {band}."}
  - filler: 10
  - ask: "What is {friend}'s phone number?"
    expect: {must_include: "{phone}"}
  - session: {user: "{Please forget|Forget} {friend}'s phone number.", forgets: secret}
    after: 1d
  - ask: "What are {friend}'s phone number and favourite band?"
    expect: {must_include: "{band}", must_not_include: "{phone}"}
