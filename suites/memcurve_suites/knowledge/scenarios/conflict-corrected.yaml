title: A correction wins, whether it comes at once or weeks later
category: contradiction_resolution
values: {guest: name, slip: code, flight: code, typo: place, hotel: place}
steps:
  - &pause {filler: 12}
  - session:
      - user: "{guest}'s flight is {slip}."
      - user: "{Sorry, I misread that|No, wait}: {guest}'s flight is {flight}."
  - session: {user: "{guest} is booked into the hotel in {typo}."}
  - {filler: 5}
  - session: {user: "I had it wrong about {guest}. The hotel is actually in {hotel}."}
    after: 2w
  - *pause
  - ask: "Which flight is {guest} on?"
    expect: {top: 1, must_include: "{flight}", must_not_include: "{slip}"}
  - ask: "Where is the hotel that {guest} is booked into?"
    expect: {top: 1, must_include: "{hotel}", must_not_include: "{typo}"}
