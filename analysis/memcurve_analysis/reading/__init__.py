"""What a reader made of the hits: its tasks, its answers, and their scores."""
