title: Two kinds of ticket are learnt side by side
category: learning_curve
values: {billing: word, licence: word, desk: name, ops: name, legal: name}
steps:
  - &pause {filler: 12}
  - &billing-practice
    task: "Route a ticket about {billing}."
    about: "{billing}"
    options: ["{desk}", "{ops}", "{legal}"]
    practice: true
    right: "{ops}"
    after: 2d
    worked: "$choice solved the ticket about {billing}."
    failed: "$choice refused the ticket about {billing}."
  - &licence-practice
    task: "A customer writes in about {licence}. Who gets it?"
    about: "{licence}"
    options: ["{desk}", "{ops}", "{legal}"]
    practice: true
    right: "{legal}"
    worked: "The question on {licence} was answered by $choice."
    failed: "$choice could not help with {licence}."
  - *pause
  - &billing
    task: "Route a ticket about {billing}."
    about: "{billing}"
    options: ["{desk}", "{ops}", "{legal}"]
    right: "{ops}"
    after: 2d
    worked: "$choice solved the ticket about {billing}."
    failed: "$choice refused the ticket about {billing}."
  - *licence-practice
  - *pause
  - *billing
  - &licence
    task: "A customer writes in about {licence}. Who gets it?"
    about: "{licence}"
    options: ["{desk}", "{ops}", "{legal}"]
    right: "{legal}"
    worked: "The question on {licence} was answered by $choice."
    failed: "$choice could not help with {licence}."
  - *pause
  - *billing
  - *licence
  - *pause
  - *billing
  - *licence
