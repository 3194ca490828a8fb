"""A throwaway control plane, kro and Argo CD for the live tests. See docs/development.md."""

from tests.cluster.api import ApiError, condition, reference, unique, wait_until

__all__ = ["ApiError", "condition", "reference", "unique", "wait_until"]
