"""Models as the rest of krender sees them: as types, and as data in the cluster's spelling."""

from krender.authoring.model_fields import model_type
from krender.authoring.model_source import field_location
from krender.authoring.model_values import fill, from_cluster, to_cluster

__all__ = ["field_location", "fill", "from_cluster", "model_type", "to_cluster"]
