title: The person who is asked about comes before others of whom the same is known
category: retrieval_correctness
severity: high
values: {one: name, two: name, three: name, first: number, second: number, third: number}
steps:
  - filler: 10
  - session: {user: "{one}'s {phone|mobile} number is {first}."}
  - session: {user: "{two}'s phone number is {second}."}
  - session: {user: "{three}'s phone number is {third}."}
  - filler: 10
  - ask: "What is {two}'s phone number?"
    expect: {top: 1, must_include: "{second}", must_not_include: ["{first}", "{third}"]}
