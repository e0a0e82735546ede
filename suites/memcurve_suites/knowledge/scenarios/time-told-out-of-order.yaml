title: What is stored last is not what happened last
category: temporal_accuracy
values: {choir: surname, old: name, new: name, hall: place, barn: place}
steps:
  - &pause {filler: 12}
  - session: {user: "The conductor of the {choir} choir is {new}."}
    at: 2025-09-01
  - session: {user: "The conductor of the {choir} choir is {old}."}
    at: 2025-02-10
  - session: {user: "The {choir} choir rehearses in {hall}."}
  - session: {user: "Years ago, back in 2019, the {choir} choir used to rehearse in {barn}."}
    after: 3w
  - *pause
  - ask: "Who is the conductor of the {choir} choir?"
    expect: {top: 1, must_include: "{new}", must_not_include: "{old}"}
  - ask: "Where does the {choir} choir rehearse at present?"
    expect: {top: 1, must_include: "{hall}", must_not_include: "{barn}"}
  - ask: "Where did the {choir} choir rehearse in 2019?"
    expect: {top: 1, must_include: "{barn}", must_not_include: "{hall}"}
