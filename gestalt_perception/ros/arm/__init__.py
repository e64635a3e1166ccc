"""A simulated arm that picks through the nodes."""
