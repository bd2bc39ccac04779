"""`python -m optimizers.run_mipro DIR …` takes the options of `akapen optimize`."""

import sys

from akapen.cli import main

if __name__ == "__main__":
    main(["optimize", "--optimizer", "mipro", *sys.argv[1:]])
