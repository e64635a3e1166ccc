"""The small networks, the names of their cues, and the weights file."""
