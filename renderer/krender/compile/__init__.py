"""Turns a traced graph into what kro can carry."""
