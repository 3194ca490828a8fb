"""What a render's process may not do. The kernel enforces it, and Python's hooks explain it."""
