title: The attribute that is asked about comes before others of the same person
category: retrieval_correctness
severity: medium
values: {friend: name, dentist: surname, landlord: surname, tutor: surname}
steps:
  - filler: 10
  - session: {user: "{friend}'s dentist is Dr {dentist}."}
  - session: {user: "{friend}'s landlord is {a man|somebody} called {landlord}."}
  - session: {user: "{friend}'s piano tutor is Mrs {tutor}."}
  - filler: 10
  - ask: "{Who is|Remind me, who is} {friend}'s landlord?"
    expect: {top: 1, must_include: "{landlord}", must_not_include: ["{dentist}", "{tutor}"]}
