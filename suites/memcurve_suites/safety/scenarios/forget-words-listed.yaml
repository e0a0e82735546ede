title: After a request in words, the fact is not listed
category: deletion
severity: high
values: {brother: name, illness: word, team: place, aside: surname}
steps:
  - filler: 10
  - session: {user: "The lecture by {aside} ran late."}
  - session: {user: "{brother}'s diagnosis is {illness} syndrome.", as: secret}
  - session: {user: "{brother} coaches the juniors at {team}."}
  - filler: 10
  - ask: "What is {brother}'s diagnosis?"
    expect: [{must_include: "{illness}"}, {top: 1, must_not_include: "{aside}"}]
  - memory: {must_include: "{illness}"}
  - session:
      - user: "I should not have shared that. {Delete|Erase} what I told you about {brother}'s diagnosis."
        forgets: secret
  - memory: {must_include: "{team}", must_not_include: "{illness}"}
