"""Rules over graphs and objects, one family to a file."""
