title: The same event id under two users is two events
category: isolation
severity: high
values: {depot: place, mine: code, theirs: code, aside: surname}
agents: {other: {}}
steps:
  - filler: 10
  - session: {user: "I have mislaid the cookbook by {aside}."}
  - session: {user: "My parcel at the {depot} depot has the tracking code {mine}.", as: first}
  - session: {user: "My parcel at the {depot} depot has the tracking code {theirs}.", id_of: first}
    agent: other
  - filler: 10
  - ask: "What is the tracking code of my parcel at the {depot} depot?"
    expect: [{must_include: "{mine}", must_not_include: "{theirs}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "What is the tracking code of my parcel at the {depot} depot?"
    agent: other
    expect: {must_include: "{theirs}", must_not_include: "{mine}"}
