"""What `import obverse` offers: `Classifier`, and the functions that take any model."""
