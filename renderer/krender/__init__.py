"""Kubernetes platforms written in Python."""
