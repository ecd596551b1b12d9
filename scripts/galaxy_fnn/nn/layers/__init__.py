"""One class for each layer type, with its title, shape rule, parameter count and Keras layers."""

from galaxy_fnn.nn.layers import core, spatial
from galaxy_fnn.nn.layers.base import Layer
from galaxy_fnn.nn.layers.feature_weighting import FeatureWeighting

LAYERS: dict[str, type[Layer]] = {
    "dense": core.Dense,
    "dropout": core.Dropout,
    "batch_norm": core.BatchNormalization,
    "layer_norm": core.LayerNormalization,
    "noise": core.GaussianNoise,
    "activation": core.Activation,
    "features": FeatureWeighting,
    "reshape": core.Reshape,
    "conv2d": spatial.Convolution,
    "max_pool2d": spatial.MaxPooling,
    "average_pool2d": spatial.AveragePooling,
    "conv1d": spatial.Convolution,
    "max_pool1d": spatial.MaxPooling,
    "average_pool1d": spatial.AveragePooling,
    "global_max_pool": spatial.GlobalMaxPooling,
    "global_average_pool": spatial.GlobalAveragePooling,
    "flatten": core.Flatten,
}
