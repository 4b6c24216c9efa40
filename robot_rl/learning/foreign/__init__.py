"""Scripts that run other people's policies, in those people's Python environments."""
