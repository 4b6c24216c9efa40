"""The replay buffer, and what it derives from episodes."""
