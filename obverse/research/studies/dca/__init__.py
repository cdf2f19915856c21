"""The studies of DCA (Xin et al. 2024), with that paper's protocol."""
