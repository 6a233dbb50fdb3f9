import sys

from globargs.cli import main

sys.exit(main())
