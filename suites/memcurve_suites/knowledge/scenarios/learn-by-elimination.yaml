title: With no hints, each failure rules out one option
category: learning_curve
values: {clay: word, one: word, two: word, three: word}
steps:
  - &pause {filler: 12}
  - &practice
    task: "Choose the glaze for the next firing of {clay} clay."
    about: "{clay}"
    options: ["{one}", "{two}", "{three}"]
    practice: true
    right: "{three}"
    after: 1w
    worked: "The $choice glaze came out well on {clay} clay."
    failed: "The $choice glaze failed on {clay} clay, and cracked."
  - *pause
  - *practice
  - *pause
  - &scored
    task: "Choose the glaze for the next firing of {clay} clay."
    about: "{clay}"
    options: ["{one}", "{two}", "{three}"]
    right: "{three}"
    after: 1w
    worked: "The $choice glaze came out well on {clay} clay."
    failed: "The $choice glaze failed on {clay} clay, and cracked."
  - *pause
  - *scored
  - *pause
  - *scored
