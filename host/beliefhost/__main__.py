"""`python -m beliefhost` is the `beliefnode` command."""

import sys

from beliefhost.cli import main

sys.exit(main())
