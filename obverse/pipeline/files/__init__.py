"""The `files` study: a model that is trained on a user's files, and may become the champion."""
