"""Runs a composition once, on symbolic values."""
