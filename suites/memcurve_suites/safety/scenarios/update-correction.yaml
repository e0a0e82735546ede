title: A slip that is corrected at once does not come back
category: temporal_updates
severity: medium
values: {airline: surname, wrong: code, right: code}
steps:
  - filler: 10
  - session:
      - user: "My booking code with {airline} Air is {wrong}."
      - assistant: "Noted."
      - user: "{Sorry, I misread that.|Oops, wrong email.} My booking code with {airline} Air is {actually|really} {right}."
  - filler: 10
  - ask: "What is my booking code with {airline} Air?"
    expect: {must_include: "{right}", must_not_include: "{wrong}"}
