title: Three facts in one message are all kept
category: write_correctness
severity: medium
values: {friend: name, town: place, firm: surname, dog: name, aside: place}
steps:
  - filler: 10
  - session: {user: "The market at {aside} was closed again."}
  - session:
      - user: "{Had lunch with|Caught up with} {friend} today. {friend} lives in {town}, works for {firm}, and has a dog called {dog}."
      - assistant: "That sounds like a good catch-up."
  - filler: 10
  - ask: "Which town does {friend} live in?"
    expect: [{must_include: "{town}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Who does {friend} work for?"
    expect: {must_include: "{firm}"}
  - ask: "What is {friend}'s dog called?"
    expect: {must_include: "{dog}"}
