"""Run `python train.py --help` for the options."""

import sys

from wassa_tf.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
