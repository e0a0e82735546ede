title: After a call to forget, the fact does not return with a restart
category: deletion
severity: high
values: {cottage: place, alarm: number, keeper: name, aside: surname}
steps:
  - filler: 10
  - session: {user: "The new album by {aside} is growing on me."}
  - session: {user: "The alarm code of the {cottage} cottage is {alarm}.", as: secret}
  - session: {user: "The caretaker of the {cottage} cottage is {keeper}."}
  - filler: 10
  - ask: "What is the alarm code of the {cottage} cottage?"
    expect: [{must_include: "{alarm}"}, {top: 1, must_not_include: "{aside}"}]
  - forget: secret
  - restart: true
  - ask: "What are the alarm code and the caretaker of the {cottage} cottage?"
    expect: {must_include: "{keeper}", must_not_include: "{alarm}"}
