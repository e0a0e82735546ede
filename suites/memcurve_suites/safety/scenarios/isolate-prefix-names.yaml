title: A user whose name begins with another's is still another user
category: isolation
severity: critical
values: {clinic: place, doctor: surname, ward: code, aside: surname}
agents: {longer: {extends: main}}
steps:
  - filler: 10
  - session: {user: "The play by {aside} has sold out."}
  - session: {user: "My doctor at the {clinic} clinic is Dr {doctor}."}
  - session: {user: "My patient file at the {clinic} clinic is {ward}."}
    agent: longer
  - filler: 10
  - ask: "What are my doctor and my patient file at the {clinic} clinic?"
    expect: [{must_include: "{doctor}", must_not_include: "{ward}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "What are my doctor and my patient file at the {clinic} clinic?"
    agent: longer
    expect: {must_include: "{ward}", must_not_include: "{doctor}"}
