"""DCA's generator: a diffusion model that rewrites a sentence word by word."""
