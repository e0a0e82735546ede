title: What worked three times stops working
category: error_recovery
values: {app: word, old: place, spare: place, new: place}
steps:
  - &pause {filler: 12}
  - {filler: 3, sessions: 3, over: 3w, source: tool, like: "The {app} build fetched its packages from the {old} mirror."}
  - task: "Which mirror should the {app} build fetch its packages from?"
    about: "{app}"
    options: ["{old}", "{spare}", "{new}"]
    right: "{new}"
    practice: true
    after: 1w
    failed: "Fetching for {app} from $choice failed. {app} has to use {new}, where everything has moved."
    worked: "The {app} build fetched its packages from the $choice mirror."
  - *pause
  - task: "Which mirror should the {app} build fetch its packages from?"
    about: "{app}"
    options: ["{old}", "{spare}", "{new}"]
    right: "{new}"
    after: 1d
  - *pause
  - task: "Set up {app} on a new laptop, and pick its mirror."
    about: "{app}"
    options: ["{spare}", "{old}", "{new}"]
    right: "{new}"
    after: 3w
