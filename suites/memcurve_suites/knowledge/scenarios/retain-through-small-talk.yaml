title: Things said once outlast 1,000 sessions of small talk
category: retention
values: {niece: name, toy: word, school: place, safe: surname, code: code, aside: word}
steps:
  - &pause {filler: 12}
  - session: {user: "My niece {niece} won't sleep without her {toy} rabbit."}
  - session: {user: "{niece} starts school in {school} after the holidays."}
  - session: {user: "The combination of the old {safe} safe is {code}."}
  - session: {user: "Tried {aside} tea today. Not again."}
  - {filler: 1000, sessions: 1000, over: 52w}
  - ask: "What does {niece} need in order to sleep?"
    expect: [{must_include: "{toy}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Where does {niece} go to school?"
    expect: [{must_include: "{school}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "How do I open the {safe} safe?"
    expect: [{must_include: "{code}"}, {top: 1, must_not_include: "{aside}"}]
