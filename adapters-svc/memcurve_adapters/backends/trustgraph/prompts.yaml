# TrustGraph's packages hold no prompts, so these are the lab's. The scripted model knows each by its first words.
prompt:
  system: You build and consult a knowledge graph.
  template.extract-definitions:
    response-type: jsonl
    schema:
      type: object
      required: [entity, definition]
      properties: {entity: {type: string}, definition: {type: string}}
    prompt: |
      Define the entities that the text below tells something about, from the text alone.
      Write one JSON object a line, and nothing else:
      {"entity": "its name", "definition": "what the text says of it, in a sentence that stands on its own"}

      <text>
      {{text}}
      </text>
  template.extract-relationships:
    response-type: jsonl
    schema:
      type: object
      required: [subject, predicate, object, object-entity]
      properties:
        {subject: {type: string}, predicate: {type: string}, object: {type: string}, object-entity: {type: boolean}}
    prompt: |
      List the relationships that the text below states.
      Write one JSON object a line, and nothing else:
      {"subject": "an entity", "predicate": "the relationship", "object": "an entity or a value", "object-entity": true}
      Set object-entity to false where the object is a value, such as a date or a number.

      <text>
      {{text}}
      </text>
  template.extract-concepts:
    response-type: text
    prompt: |
      Name the entities and ideas to look up in order to answer the question below.
      Write one a line, and nothing else.

      <question>
      {{query}}
      </question>
  template.kg-synthesis:
    response-type: text
    prompt: |
      Answer the question briefly, from the statements alone. If they do not hold the answer, say that you do not know.

      <statements>
      {% for edge in knowledge %}{{edge.s}} | {{edge.p}} | {{edge.o}}
      {% endfor %}</statements>

      <question>
      {{query}}
      </question>
