"""Built-in kinds and CRDs, as types."""
