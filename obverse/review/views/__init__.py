"""What each view reads and does. An action is on disk before it is answered.

No reading waits for the background work, and every figure leaves here already rounded.
"""
