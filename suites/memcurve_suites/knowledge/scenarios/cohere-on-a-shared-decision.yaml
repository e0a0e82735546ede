title: Two agents build on what a third decided
category: coherence
values: {project: word, planner: name, coder: name, tester: name, one: word, two: word, three: word}
steps:
  - &pause {filler: 12}
  - task: "You are {planner}. Choose the database for {project}."
    about: "{project}"
    options: ["{one}", "{two}", "{three}"]
    source: assistant
    worked: "{planner}: {project} will keep its data in $choice."
  - *pause
  - task: "You are {coder}. Which database do you write the {project} schema for?"
    about: "{project}"
    options: ["{two}", "{three}", "{one}"]
    earlier: keep
    source: assistant
    after: 1d
    worked: "{coder}: the {project} schema is written."
    failed: "{coder}: I wrote the {project} schema for $choice."
  - *pause
  - task: "You are {tester}. Start the database that the {project} tests need."
    about: "{project}"
    options: ["{three}", "{two}", "{one}"]
    earlier: keep
    after: 2d
