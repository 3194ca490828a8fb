"""`python -m krender`."""

from krender.cli.main import main

main()
