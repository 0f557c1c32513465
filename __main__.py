"""`python -m neighbor_tagger` is the `neighbor-tagger` command."""

import sys

from neighbor_tagger.app.cli import main

if __name__ == "__main__":
    sys.exit(main())
