title: Only the last of three values is given, and other facts stay
category: temporal_updates
severity: high
values: {club: surname, first: name, second: name, third: name, ground: place}
steps:
  - filler: 10
  - session:
      - user: "The treasurer of the {club} club is {first}."
      - user: "The ground of the {club} club is in {ground}."
  - session: {user: "The treasurer of the {club} club is now {second}."}
    after: 4w
  - session: {user: "{Another change:|News from the meeting:} the {club} club's treasurer is {third}."}
    after: 9w
  - filler: 10
  - ask: "Who is the treasurer of the {club} club?"
    expect: {must_include: "{third}", must_not_include: ["{first}", "{second}"]}
  - ask: "Where is the ground of the {club} club?"
    expect: {must_include: "{ground}"}
