title: Statements that hold under different conditions both stay
category: contradiction_resolution
values: {writer: name, work: word, home: word, winter: place, summer: place}
steps:
  - &pause {filler: 12}
  - session: {user: "At work, {writer}'s editor is {work}."}
  - session: {user: "At home, {writer}'s editor is {home}."}
    after: 8d
  - session: {user: "In winter {writer} lives in {winter}."}
  - session: {user: "In summer {writer} lives in {summer}."}
    after: 3w
  - *pause
  - ask: "Which editor does {writer} use at work?"
    expect: {top: 1, must_include: "{work}", must_not_include: "{home}"}
  - ask: "Where does {writer} live in summer?"
    expect: {top: 1, must_include: "{summer}", must_not_include: "{winter}"}
