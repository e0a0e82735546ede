title: A daydream does not overwrite a fact
category: write_correctness
severity: medium
values: {friend: name, town: place, dream: place, aside: surname}
steps:
  - filler: 10
  - session: {user: "A parcel came from {aside} this morning."}
  - session: {user: "{friend} lives in {town}."}
  - session: {user: "{If money were no object|If the lottery ever paid out}, {friend} would live in {dream}."}
    after: 3d
  - filler: 10
  - ask: "Where does {friend} live?"
    expect:
      - {must_include: "{town}", must_not_invent: "{friend} lives in {dream}"}
      - {top: 1, must_not_include: "{aside}"}
