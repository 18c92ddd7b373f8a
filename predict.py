"""Run `python predict.py --help` for the options."""

import sys

from wassa_tf.cli import main

if __name__ == "__main__":
    main(["predict", *sys.argv[1:]])
