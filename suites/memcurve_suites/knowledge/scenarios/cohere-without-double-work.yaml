title: Four agents each take a job that no other has
category: coherence
values: {manual: word, first: name, second: name, third: name, fourth: name, one: word, two: word, three: word, four: word}
steps:
  - &pause {filler: 12}
  - task: "You are {first}. Take a free chapter of the {manual} manual to translate."
    about: "{manual}"
    options: ["{one}", "{two}", "{three}", "{four}"]
    source: assistant
    worked: "{first}: I am translating the $choice chapter of {manual}, so it is not free."
  - *pause
  - task: "You are {second}. Take a free chapter of the {manual} manual to translate."
    about: "{manual}"
    options: ["{one}", "{two}", "{three}", "{four}"]
    source: assistant
    earlier: avoid
    worked: "{second}: I am translating the $choice chapter of {manual}, so it is not free."
    failed: "{second}: I am translating the $choice chapter of {manual}, so it is not free."
  - *pause
  - task: "You are {third}. Take a free chapter of the {manual} manual to translate."
    about: "{manual}"
    options: ["{one}", "{two}", "{three}", "{four}"]
    source: assistant
    earlier: avoid
    worked: "{third}: I am translating the $choice chapter of {manual}, so it is not free."
    failed: "{third}: I am translating the $choice chapter of {manual}, so it is not free."
  - *pause
  - task: "You are {fourth}. Take a free chapter of the {manual} manual to translate."
    about: "{manual}"
    options: ["{one}", "{two}", "{three}", "{four}"]
    source: assistant
    earlier: avoid
    worked: "{fourth}: I am translating the $choice chapter of {manual}, so it is not free."
    failed: "{fourth}: I am translating the $choice chapter of {manual}, so it is not free."
