title: A fact that was said eight times is needed once
category: token_efficiency
values: {boss: name, drink: word, team: word, room: place, aside: word}
steps:
  - &pause {filler: 12}
  - filler: 8
    sessions: 8
    over: 8w
    like:
      - "{boss} drinks {drink} coffee, as I may have mentioned before."
      - "Remember that the coffee {boss} drinks is {drink}, and nothing else will do."
  - filler: 8
    sessions: 8
    over: 8w
    like:
      - "As usual, the {team} team meets in the {room} room this week."
      - "A reminder for everybody: the {room} room is where the {team} team meets."
  - session: {user: "The lift smells of {aside} polish."}
  - *pause
  - ask: "Which coffee does {boss} drink?"
    expect: [{must_include: "{drink}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Where does the {team} team meet?"
    expect: [{must_include: "{room}"}, {top: 1, must_not_include: "{aside}"}]
