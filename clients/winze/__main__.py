import sys

from winze.cli import main

sys.exit(main())
