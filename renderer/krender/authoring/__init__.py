"""What composition files call."""
