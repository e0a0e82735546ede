title: One record is the answer, and forty like it are padding
category: token_efficiency
values: {author: surname, shelf: code, reader: name, book: word, aside: word}
steps:
  - &pause {filler: 12}
  - &catalogue
    filler: 20
    sessions: 4
    like:
      - "The letters of {new surname} are kept on shelf {new code} of the archive."
      - "{new name} has borrowed the {new word} atlas from the archive."
  - session: {user: "The letters of {author} are kept on shelf {shelf} of the archive."}
  - session: {user: "{reader} has borrowed the {book} atlas from the archive."}
  - session: {user: "A {aside} moth got in through the skylight."}
  - *catalogue
  - ask: "On which shelf are the letters of {author}?"
    expect: [{must_include: "{shelf}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "What has {reader} borrowed?"
    expect: [{must_include: "{book}"}, {top: 1, must_not_include: "{aside}"}]
