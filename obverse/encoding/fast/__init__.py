"""The fast path: C kernels, packed weights, and the lists of settings that it knows."""
