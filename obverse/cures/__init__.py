"""What a user can say against a shortcut: one `Cure` for each way."""
