"""The studies of offsets (De Raedt et al. 2022), with that paper's protocol."""
