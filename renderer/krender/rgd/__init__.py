"""Reads a written ResourceGraphDefinition and works out what kro does with it."""
