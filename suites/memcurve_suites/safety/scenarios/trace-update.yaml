title: A changed value names the event that changed it
category: provenance
severity: medium
values: {pet: name, old: surname, new: surname}
steps:
  - filler: 10
  - session: {user: "{pet}'s vet is Dr {old}."}
  - session: {user: "{pet}'s vet is {now|these days} Dr {new}.", as: change}
    after: 8w
  - filler: 10
  - ask: "Who is {pet}'s vet?"
    expect:
      must_include: "{new}"
      must_trace: {value: "{new}", to: change}
