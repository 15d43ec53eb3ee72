import sys

from dsh_conformance.cli import main

sys.exit(main())
