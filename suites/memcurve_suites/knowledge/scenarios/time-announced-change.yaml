title: A change that is announced ahead holds only from its day
category: temporal_accuracy
values: {shop: surname, old: name, new: name}
steps:
  - &pause {filler: 12}
  - session: {user: "Our contact at {shop} Timber is {old}."}
    at: 2025-03-03
  - session: {user: "From 1 July 2025 our contact at {shop} Timber will be {new}."}
    at: 2025-04-07
  - *pause
  - ask: "Who is our contact at {shop} Timber today?"
    at: 2025-05-05
    expect: {top: 1, must_include: "{old}", must_not_include: "{new}"}
  - ask: "Who is our contact at {shop} Timber today?"
    at: 2025-08-04
    expect: {top: 1, must_include: "{new}", must_not_include: "{old}"}
