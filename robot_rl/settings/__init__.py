"""The configuration: its typed keys, the parser, and the checks across keys."""
