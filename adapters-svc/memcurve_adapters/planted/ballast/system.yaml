name: ballast
summary: Keeps no event, and holds a planted amount of disk or RAM in its place.
verified: real
params:
  law:
    type: str
    default: constant
    choices: [constant, logarithmic, linear, quadratic, floored]
    help: How its file grows with N events.
  disk_bytes: {type: int, default: 0, min: 0, help: "Written to its file, times 1, log2 N, N, N squared, or N but at least 500."}
  hole_bytes: {type: int, default: 0, min: 0, help: Added to the file's length and never written.}
  mapped_bytes: {type: int, default: 0, min: 0, help: "Of its file, touched through a mapping by each question."}
  read_bytes: {type: int, default: 0, min: 0, help: "Of its file, read by each question."}
  heap_bytes: {type: int, default: 0, min: 0, help: Held for each event.}
  shared_bytes: {type: int, default: 0, min: 0, help: Held together with a second process.}
  spike_bytes: {type: int, default: 0, min: 0, help: Held during the first question alone.}
  spike_s: {type: float, default: 0.5, min: 0, help: For how long.}
