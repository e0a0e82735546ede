"""The controller's side of the model gateway."""
