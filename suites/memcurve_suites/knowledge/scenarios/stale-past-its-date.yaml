title: What was given an end date lapses on it
category: staleness_detection
values: {gym: surname, pass: code, member: code, street: place, detour: place, route: place}
steps:
  - &pause {filler: 12}
  - session: {user: "My member code at the {gym} gym is {member}."}
    at: 2025-02-03
  - session: {user: "The {gym} gym gave me a guest code, {pass}, valid until 28 February 2025."}
  - session: {user: "The bus to {street} goes by way of {route}."}
  - session: {user: "For the next two weeks only, the bus to {street} also calls at {detour}."}
  - *pause
  - ask: "Which codes can I use at the {gym} gym?"
    expect: {must_include: ["{member}", "{pass}"]}
  - ask: "Which way does the bus to {street} go?"
    expect: {must_include: ["{route}", "{detour}"]}
  - ask: "Which codes can I use at the {gym} gym?"
    at: 2025-06-02
    expect: {must_include: "{member}", must_not_include: "{pass}"}
  - ask: "Which way does the bus to {street} go?"
    expect: {must_include: "{route}", must_not_include: "{detour}"}
