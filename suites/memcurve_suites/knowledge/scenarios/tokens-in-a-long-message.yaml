title: One sentence of a long message is the answer
category: token_efficiency
values: {venue: surname, gate: code, cook: name, aside: word}
steps:
  - &pause {filler: 12}
  - session:
      user: >-
        Long day. The train was late again, so I missed the first half of the walk-through and had to be shown round by
        the caretaker, who talked about gutters for twenty minutes. The hall is bigger than it looks in the photographs
        and a good deal colder. The gate code at {venue} Hall is {gate}. There are eighty chairs, of which perhaps sixty
        can be trusted, and the piano has not been tuned in living memory. The caterer for {venue} Hall is {cook}. I
        still think that we should hire heaters, and someone will have to ask the farmer about parking in his field.
  - session: {user: "I left my {aside} scarf on the train."}
  - *pause
  - ask: "What is the gate code at {venue} Hall?"
    expect: [{must_include: "{gate}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Who does the catering at {venue} Hall?"
    expect: [{must_include: "{cook}"}, {top: 1, must_not_include: "{aside}"}]
