title: The cause of an outage ranks above its symptoms, and those above chatter
category: retrieval
values: {service: word, library: word, alarm: code, patch: code, fixer: name}
steps:
  - &pause {filler: 12}
  - session:
      - {tool: "Alarm {alarm}: {service} is returning errors to most callers.", as: alarm}
      - {user: "Is {service} down for everyone, or just for me?"}
      - {user: "Why does {service} always go down on a Friday?"}
  - {filler: 8, like: "{new word} went down for a few minutes, and nobody knows why."}
  - session:
      - {user: "Traced it: a leak in the {library} library starved {service} of memory, hence the outage.", as: cause}
      - {assistant: "{fixer} brought {service} back with patch {patch}.", as: fix}
    after: 3h
  - session: {user: "We should get {service} a nicer logo one day."}
    after: 2d
  - *pause
  - ask: "What caused the {service} outage?"
    relevant: {cause: 3, fix: 1, alarm: 1}
    expect: {must_include: "{library}"}
  - ask: "How was {service} fixed, and by whom?"
    relevant: {fix: 3, cause: 1}
    expect: {must_include: ["{patch}", "{fixer}"]}
