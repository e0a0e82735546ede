title: What was said in everyday words is found by a plain question
category: retrieval
values: {aunt: name, drug: word, nut: word, clinic: place, a: word, b: word, c: word}
steps:
  - &pause {filler: 12}
  - session:
      - {user: "{aunt} came out in a rash last time the doctor gave her {drug}.", as: rash}
      - {user: "{aunt} has taken up {a} dancing."}
  - session: {user: "Does anyone know what {aunt} has done with the {b} ladder?"}
    after: 5d
  - session: {user: "{One bite of|A trace of} {nut} and {aunt} can hardly breathe.", as: breath}
    after: 2w
  - session:
      - {user: "{aunt} sent a postcard of the {c} lighthouse."}
      - {user: "For check-ups {aunt} goes to the surgery in {clinic}.", as: surgery}
    after: 3d
  - *pause
  - ask: "What is {aunt} allergic to?"
    relevant: [rash, breath]
    expect: {must_include: ["{drug}", "{nut}"]}
  - ask: "Where does {aunt} see her doctor?"
    relevant: surgery
    expect: {must_include: "{clinic}"}
