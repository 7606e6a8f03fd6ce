"""Let a person mark the written answers."""
