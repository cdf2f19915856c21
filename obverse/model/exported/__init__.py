"""The files that an export holds as they are. They import nothing of Obverse."""
