from galaxy_fnn.cli import main

main()
