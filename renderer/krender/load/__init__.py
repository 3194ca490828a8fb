"""Finds composition files and runs them."""
