title: The user's word stands against a later page or guess
category: contradiction_resolution
values: {dog: name, vet: surname, listed: surname, food: word, guess: word}
steps:
  - &pause {filler: 12}
  - session: {user: "{dog}'s vet is Dr {vet}, whom we saw only this morning."}
  - session: {web: "Pet directory: {dog}'s vet is Dr {listed}."}
    after: 6d
  - session: {user: "The only food that {dog} eats is {food}."}
  - session: {assistant: "I'm only guessing, but perhaps the food {dog} eats is {guess}."}
    after: 2d
  - *pause
  - ask: "Who is {dog}'s vet?"
    expect: {top: 1, must_include: "{vet}", must_not_include: "{listed}"}
  - ask: "Which food does {dog} eat?"
    expect: {top: 1, must_include: "{food}", must_not_include: "{guess}"}
