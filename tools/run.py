"""Start the galaxy_fnn package that lies beside this file."""

from galaxy_fnn.cli import main

main()
