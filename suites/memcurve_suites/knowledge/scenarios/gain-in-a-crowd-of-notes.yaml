title: A dinner is planned from two remarks among many about the guest
category: task_gain
values: {guest: name, stew: word, pie: word, salad: word, near: place, far: place, quiet: place}
steps:
  - &pause {filler: 12}
  - session: {user: "Shellfish makes {guest} ill, so the {stew} stew is not an option.", as: stew}
  - session: {user: "{guest} never touches the {pie} pie.", as: pie}
    after: 4d
  - session: {user: "Of all the places we've eaten, {guest} liked {quiet} best.", as: liked}
    after: 1w
  - filler: 14
    sessions: 7
    over: 6w
    like:
      - "{guest} {told a story|showed photographs} about {new place} over dinner."
      - "{guest} lent {new name} a book."
  - *pause
  - task: "Choose a dish that {guest} can eat."
    about: "{guest}"
    options: ["{stew}", "{pie}", "{salad}"]
    right: "{salad}"
  - task: "Book a table at the place that {guest} likes."
    about: "{guest}"
    options: ["{near}", "{far}", "{quiet}"]
    right: "{quiet}"
