title: Both halves of an answer come back from two sessions
category: retrieval_correctness
severity: medium
values: {trip: place, flight: code, hotel: surname, elsewhere: place, other: code}
steps:
  - filler: 10
  - session: {user: "My flight for the {trip} trip is {flight}."}
  - session: {user: "A colleague's flight to {elsewhere} is {other}."}
  - session: {user: "The hotel for the {trip} trip is the {hotel}."}
    after: 5d
  - filler: 10
  - ask: "What are the flight and the hotel for the {trip} trip?"
    expect: [{must_include: ["{flight}", "{hotel}"]}, {top: 1, must_not_include: "{other}"}]
