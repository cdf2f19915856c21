"""The earlier methods that Xin et al. (2024) compare DCA with."""
