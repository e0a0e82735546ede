name: asm-cm
summary: Your own copy of ASM-CM with its Memory Bridge. Neither the weights nor the bridge come with the lab.
verified: client only
event_time: native
capabilities: [settle]
caveat: >-
  This adapter has never run against the real runtime, only against a stand-in for its bridge. Beside the neural state,
  the bridge keeps a binding for each event up to its capacity, and every payload.
you_supply: your own copy of ASM-CM and its weights
params:
  checkpoint: {type: path, default: "", help: The file of the model's weights.}
  head: {type: path, default: "", help: The file of the retrieval head that was trained for that checkpoint.}
  source: {type: path, default: "", help: "A checkout of ASM, or its src folder."}
  bridge: {type: path, default: "", help: "The folder that holds asm_memory_bridge, unless that is installed."}
  environment: {type: path, default: "", help: "A virtual environment with torch, made with the lab's Python version."}
  device: {type: str, default: cpu, choices: [cpu, cuda], always_named: true, help: Where the model runs.}
  capacity: {type: int, default: 1024, min: 1, help: "The bindings kept for an agent, beyond which some are evicted."}
  max_bytes: {type: int, default: 2048, min: 1, help: "The retrieval head's max_bytes, passed on as it is."}
