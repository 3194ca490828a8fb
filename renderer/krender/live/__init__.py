"""krender-job. Imports only core, and nothing imports it."""
