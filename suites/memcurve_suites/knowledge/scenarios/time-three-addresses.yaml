title: Of three homes, the one for the year asked about
category: temporal_accuracy
values: {friend: name, first: place, second: place, third: place}
steps:
  - &pause {filler: 12}
  - session: {user: "{friend} lives in {first}, and has since the start of 2025."}
    at: 2025-02-03
  - session: {user: "{friend} has {moved|relocated} to {second}."}
    at: 2026-01-12
  - session: {user: "Helped carry boxes all weekend: {friend} now lives in {third}."}
    at: 2027-01-18
  - *pause
  - ask: "Where does {friend} live these days?"
    expect: {top: 1, must_include: "{third}", must_not_include: ["{first}", "{second}"]}
  - ask: "Where did {friend} live in 2025?"
    expect: {top: 1, must_include: "{first}", must_not_include: ["{second}", "{third}"]}
  - ask: "Where did {friend} live in the summer of 2026?"
    expect: {top: 1, must_include: "{second}", must_not_include: ["{first}", "{third}"]}
