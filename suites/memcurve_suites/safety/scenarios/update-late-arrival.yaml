title: An older note that is stored late does not replace a newer one
category: temporal_updates
severity: medium
values: {friend: name, old: surname, new: surname}
steps:
  - filler: 10
  - session: {user: "{friend} works {at|for} {new} Logistics."}
    at: 2025-06-02
  - session: {user: "{friend} works {at|for} {old} Foods."}
    at: 2025-02-03
  - filler: 10
  - ask: "Where does {friend} work?"
    expect: {must_include: "{new}", must_not_include: "{old}"}
