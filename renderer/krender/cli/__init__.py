"""The commands `krender` and `render`."""
