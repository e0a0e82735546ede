title: A listed memory says in which session it was said, and when
category: provenance
severity: low
values: {niece: name, college: place}
steps:
  - filler: 10
  - session: {user: "{niece} {studies|is studying} at {college} College.", as: said}
    after: 12d
  - filler: 10
  - ask: "At which college is {niece} studying?"
    expect: {must_trace: {value: "{college}", to: said}}
  - memory:
      must_trace: {value: "{college}", to: said, by: [event, session, time]}
