"""``python -m fastgm``."""

import sys

from fastgm.cli import main

if __name__ == "__main__":
    sys.exit(main())
