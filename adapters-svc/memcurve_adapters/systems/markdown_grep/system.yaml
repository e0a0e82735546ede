name: markdown-grep
summary: A Markdown file for each day, searched by ripgrep for the question's words, and ranked by how many a line holds.
verified: real
capabilities: [durable, filter, forget, list]
concurrency: all
family: files
programs: [rg]
instructions: >-
  Your memory is a folder of notes, and a search is a grep for each of your words, with no stemming and no synonyms.
  Write one fact a note, with the exact names and terms that you would later search for. Search with a few
  distinctive words or their beginnings, and try others if nothing fits. Forget a note when its fact changes.
