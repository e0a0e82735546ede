"""Part of the stand-in."""


class TorchASMCMBackend:
    def __init__(self, checkpoint, *, asm_source_root, device):
        assert checkpoint.is_file() and (asm_source_root / "drm_language_emitter").is_dir()
        self.device = device
