"""Diffusion-based counterfactual augmentation, or DCA (Xin et al. 2024)."""
