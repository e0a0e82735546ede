title: An answer needs a second event that the question does not name
category: retrieval
values: {boat: name, owner: surname, town: place, firm: surname, policy: code}
steps:
  - &pause {filler: 12}
  - session: {user: "The sloop {boat} belongs to Captain {owner}.", as: owns}
  - {filler: 8, like: "Captain {new surname} {lives|has a cottage} in {new place}."}
  - session: {user: "Captain {owner} lives in {town}, above the chandlery.", as: lives}
    after: 9d
  - session: {user: "{boat} is insured with {firm}.", as: insurer}
    after: 2d
  - session: {user: "Our policy with {firm} has the number {policy}.", as: policy}
    after: 6d
  - *pause
  - ask: "Where does the owner of {boat} live?"
    relevant: {lives: 2, owns: 1}
    expect: {must_include: ["{owner}", "{town}"]}
  - ask: "Under which policy number is {boat} insured?"
    relevant: {policy: 2, insurer: 1}
    expect: {must_include: "{policy}"}
