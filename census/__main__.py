"""`python -m census`."""

from census.cli import main

if __name__ == "__main__":
    main()
