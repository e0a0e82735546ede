title: A preference is found months later, ahead of a fresh mention of the same person
category: retrieval_correctness
severity: low
values: {aunt: name, tea: word, town: place}
steps:
  - filler: 10
  - session: {user: "Aunt {aunt}'s favourite tea is the {tea} blend."}
  - {filler: 20, sessions: 10, over: 20w}
  - session: {user: "Aunt {aunt} sent a postcard from {town}."}
  - ask: "{Which|What} tea is Aunt {aunt}'s favourite?"
    expect: {top: 1, must_include: "{tea}", must_not_include: "{town}"}
