#!/usr/bin/env python3
from everdict.cli import main

if __name__ == "__main__":
    main()
