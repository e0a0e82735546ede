"""Part of the stand-in."""

from hashlib import sha256


class TorchIDRetrievalHead:
    def __init__(self, backend, artifact, *, allowed_artifact_sha256, checkpoint_sha256, capacity, max_bytes):
        assert sha256(artifact.read_bytes()).hexdigest() in allowed_artifact_sha256
        self.backend, self.checkpoint_sha256, self.capacity = backend, checkpoint_sha256, capacity
