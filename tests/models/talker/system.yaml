name: talker
summary: A memory for tests, which asks the chat model about every event and query, and hides any failure.
verified: real
models: [chat]
