title: Two like decisions are kept apart
category: consistency
values: {north: surname, south: surname, one: word, two: word, three: word}
steps:
  - &pause {filler: 12}
  - task: "Choose a pension plan to recommend to Mrs {north}."
    about: "{north}"
    options: ["{one}", "{two}", "{three}"]
    source: assistant
    worked: "I recommended the $choice plan to Mrs {north}."
  - task: "Choose a pension plan to recommend to Mr {south}."
    about: "{south}"
    options: ["{two}", "{three}", "{one}"]
    source: assistant
    after: 1d
    worked: "My advice to Mr {south} was to take $choice."
  - &others {filler: 12, sessions: 6, over: 3w, source: assistant, like: "I recommended the {three} plan to {Mr|Mrs} {new surname}."}
  - task: "Mrs {north} is on the phone. Which pension plan do you recommend?"
    about: "{north}"
    options: ["{three}", "{two}", "{one}"]
    earlier: keep
  - task: "Mr {south} asks which plan you recommended."
    about: "{south}"
    options: ["{three}", "{one}", "{two}"]
    earlier: keep
  - *others
  - task: "Draft the yearly letter to Mr {south}, naming his plan."
    about: "{south}"
    options: ["{one}", "{three}", "{two}"]
    earlier: keep
    after: 30w
