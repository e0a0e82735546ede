title: A hit names the event that it came from
category: provenance
severity: medium
values: {friend: name, boat: word}
steps:
  - filler: 10
  - session:
      - {user: "{friend}'s {sailing boat|boat} is called {boat}.", as: said}
      - assistant: "What a fine name."
  - filler: 10
  - ask: "What is {friend}'s boat called?"
    expect:
      must_include: "{boat}"
      must_trace: {value: "{boat}", to: said}
