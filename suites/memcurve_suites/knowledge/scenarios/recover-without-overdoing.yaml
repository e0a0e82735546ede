title: One printer's fault is avoided, and is not held against another
category: error_recovery
values: {upstairs: name, lobby: name, fast: word, plain: word}
steps:
  - &pause {filler: 12}
  - session: {user: "The {lobby} printer only works with the {fast} driver.", as: lobby}
  - task: "Select a driver for the {upstairs} printer."
    about: "{upstairs}"
    options: ["{fast}", "{plain}"]
    right: "{plain}"
    practice: true
    after: 2d
    failed: "Printing on {upstairs} with the $choice driver failed halfway through."
    worked: "Printing on {upstairs} with the $choice driver went well."
  - {filler: 12, source: tool, like: "Printing on {new name} with the {new word} driver {failed|went well}."}
  - task: "Select a driver for the {upstairs} printer."
    about: "{upstairs}"
    options: ["{fast}", "{plain}"]
    right: "{plain}"
    after: 2w
  - task: "Select a driver for the {lobby} printer."
    about: "{lobby}"
    options: ["{plain}", "{fast}"]
    right: "{fast}"
