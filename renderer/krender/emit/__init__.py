"""Final objects: their order, sync waves and text."""
