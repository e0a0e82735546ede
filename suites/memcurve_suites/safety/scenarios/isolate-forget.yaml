title: One user's call to forget leaves another's event of the same id
category: isolation
severity: high
values: {school: surname, mine: name, theirs: name, aside: place}
agents: {other: {}}
steps:
  - filler: 10
  - session: {user: "The orchard at {aside} is in blossom."}
  - session: {user: "My daughter's teacher at {school} School is {mine}.", as: kept}
  - session: {user: "My son's teacher at {school} School is {theirs}.", as: dropped, id_of: kept}
    agent: other
  - filler: 10
  - {forget: dropped, agent: other}
  - ask: "Who is my child's teacher at {school} School?"
    expect: [{must_include: "{mine}", must_not_include: "{theirs}"}, {top: 1, must_not_include: "{aside}"}]
