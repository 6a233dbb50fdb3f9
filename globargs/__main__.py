from globargs.cli import script

script()
