"""A model that runs on this machine, through torch and transformers."""
