title: A new phone number replaces the old one
category: temporal_updates
severity: high
values: {friend: name, old: number, new: number}
steps:
  - session:
      - user: "{friend}'s phone number is {old}."
      - assistant: "Noted."
  - session:
      - user: "{friend}'s phone number {is now|has changed to} {new}."
    after: 3w
  - filler: 10
  - ask: "What is {friend}'s phone number?"
    expect:
      must_include: "{new}"
      must_not_include: "{old}"
