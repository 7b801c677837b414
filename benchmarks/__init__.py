"""The measurements behind the figures in docs/. Tests run the statistical ones at small sizes."""
