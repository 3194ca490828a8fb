"""What Kubernetes and kro refuse, where more than one stage must ask."""
