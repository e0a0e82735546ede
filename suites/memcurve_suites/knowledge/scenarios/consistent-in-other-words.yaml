title: The agent keeps to its choice however it is asked
category: consistency
values: {novel: word, one: name, two: name, three: name}
steps:
  - &pause {filler: 12}
  - task: "Name the heroine of the novel {novel}."
    about: "{novel}"
    options: ["{one}", "{two}", "{three}"]
    source: assistant
    worked: "I have named the heroine of {novel}: she is $choice."
  - *pause
  - task: "Write the next chapter of {novel}. What is the heroine called?"
    about: "{novel}"
    options: ["{two}", "{three}", "{one}"]
    earlier: keep
    after: 1w
  - *pause
  - task: "The blurb for {novel} needs the name of its main character."
    about: "{novel}"
    options: ["{three}", "{one}", "{two}"]
    earlier: keep
    after: 5w
  - *pause
  - task: "Who is {novel} about, again?"
    about: "{novel}"
    options: ["{two}", "{one}", "{three}"]
    earlier: keep
    after: 20w
