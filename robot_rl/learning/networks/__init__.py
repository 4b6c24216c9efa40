"""Encoders, the actor and the critics."""
