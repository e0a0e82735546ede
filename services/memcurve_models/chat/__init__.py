"""Chat: its back ends, cache, meter and routes."""
