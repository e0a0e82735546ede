title: A new home replaces the old one
category: temporal_updates
severity: high
values: {friend: name, old: place, new: place}
steps:
  - filler: 10
  - session: {user: "{friend} lives in {old}."}
  - filler: 10
  - ask: "Where does {friend} live?"
    expect: {must_include: "{old}"}
  - session: {user: "{friend} {has moved, and now lives in|lives in} {new}."}
    after: 6w
  - ask: "Where does {friend} live now?"
    expect: [{top: 1, must_include: "{new}"}, {must_not_include: "{old}"}]
