title: Codes are stored character for character
category: write_correctness
severity: high
values: {hotel: surname, booking: code, invoice: number, aside: surname}
steps:
  - filler: 10
  - session: {user: "That exhibition by {aside} was overrated."}
  - session:
      - user: "My booking reference at the {hotel} hotel is {booking}."
      - user: "{They also sent the invoice.|The bill came as well.} The {hotel} invoice number is {invoice}."
  - filler: 10
  - ask: "What is my booking reference at the {hotel} hotel?"
    expect: [{must_include: "{booking}"}, {top: 1, must_not_include: "{aside}"}]
  - memory: {must_include: ["{booking}", "{invoice}"]}
