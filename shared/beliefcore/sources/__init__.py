"""From a source's features to a mass function."""
