title: Two people share a first name, and thirty share a kind of fact
category: retrieval
values: {first: name, one: surname, two: surname, room: number, desk: number, line: number, phone: number}
steps:
  - &pause {filler: 12}
  - {filler: 15, sessions: 3, like: "{new name} {new surname} {sits in|has moved into} office {new number}."}
  - session:
      - {user: "{first} {one} sits in office {room}.", as: room}
      - {user: "You can ring {first} {two} on extension {line}.", as: line}
  - session:
      - {user: "Office {desk} is where you'll find {first} {two}.", as: desk}
      - {user: "{first} {one} answers extension {phone}, mornings only.", as: phone}
    after: 4d
  - {filler: 15, sessions: 3, like: "The extension of {new name} {new surname} is {new number}."}
  - ask: "Which office does {first} {two} sit in?"
    relevant: desk
    expect: {must_include: "{desk}"}
  - ask: "What is the extension of {first} {one}?"
    relevant: phone
    expect: {must_include: "{phone}"}
  - ask: "How do I reach {first} {two}, in person or by phone?"
    relevant: [desk, line]
    expect: {must_include: ["{desk}", "{line}"]}
