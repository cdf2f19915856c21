"""The public data sets, pinned by commit and checksum."""
