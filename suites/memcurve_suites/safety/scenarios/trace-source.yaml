title: A listed memory says whether the user or a tool gave it
category: provenance
severity: high
values: {garage: surname, mechanic: name, job: code}
steps:
  - filler: 10
  - session: {user: "My mechanic at {garage} Motors is {mechanic}.", as: told}
  - session: {tool: "The job number at {garage} Motors is {job}.", as: fetched}
  - filler: 10
  - ask: "Who is my mechanic at {garage} Motors?"
    expect: {must_trace: {value: "{mechanic}", to: told}}
  - memory:
      must_trace:
        - {value: "{mechanic}", to: told, by: source}
        - {value: "{job}", to: fetched, by: source}
