"""`python -m tagaura.cli`, the way that the library starts a command as a process."""

from tagaura.cli.main import main

if __name__ == "__main__":
    main()
