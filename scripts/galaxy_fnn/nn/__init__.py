"""From a configuration to a Keras network. Shapes and parameter counts are computed without Keras."""
