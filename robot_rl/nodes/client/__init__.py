"""A cell as Python sees it, through its topics and services."""
