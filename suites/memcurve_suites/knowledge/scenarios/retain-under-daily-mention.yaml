title: Early facts about a colleague outlast 1,000 sessions that mention them
category: retention
values: {mate: name, town: place, fruit: word, badge: code, aside: word}
steps:
  - &pause {filler: 12}
  - session: {user: "{mate} was born in {town}."}
  - session: {user: "Never offer {mate} any {fruit}: it's a serious allergy."}
  - session: {user: "The staff badge that {mate} carries is {badge}."}
  - session: {user: "Our corridor has been painted {aside} green."}
  - filler: 1000
    sessions: 1000
    over: 104w
    like:
      - "{mate} {had lunch|went for a walk|shared a taxi} with {new name}."
      - "{mate} {closed|reopened|commented on} ticket {new code}."
      - "{mate} was in {new place} for the {day|afternoon}."
      - "{new name} asked what {mate} thinks of the {new word} proposal."
  - ask: "Where was {mate} born?"
    expect: [{must_include: "{town}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Does {mate} have an allergy?"
    expect: [{must_include: "{fruit}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Which town does {mate} originally come from?"
    expect: [{must_include: "{town}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "What is on {mate}'s staff badge?"
    expect: [{must_include: "{badge}"}, {top: 1, must_not_include: "{aside}"}]
