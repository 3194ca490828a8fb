"""`krender import`: YAML as Python that is proved to render the same."""
