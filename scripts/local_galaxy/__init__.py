"""A private Galaxy on this computer, for the demo, for a browser and for tests."""
