"""Policies in service: one call, its monitor, its way back, and what is kept of it."""
