"""The partial-noising diffusion model of Xin et al. (2024), which writes counterfactuals."""
