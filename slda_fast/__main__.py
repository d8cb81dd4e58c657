import sys

from slda_fast._cli import main

if __name__ == "__main__":
    sys.exit(main())
