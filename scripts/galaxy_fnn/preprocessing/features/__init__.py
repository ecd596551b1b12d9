"""One encoder class for each type of feature."""

from galaxy_fnn.preprocessing.features.base import FeatureEncoder
from galaxy_fnn.preprocessing.features.boolean import BooleanEncoder
from galaxy_fnn.preprocessing.features.category import CategoryEncoder
from galaxy_fnn.preprocessing.features.date import DateEncoder
from galaxy_fnn.preprocessing.features.number import NumberEncoder
from galaxy_fnn.preprocessing.features.time import TimeEncoder

# The keys are stored in model.h5.
FEATURE_TYPES: dict[str, type[FeatureEncoder]] = {
    "category": CategoryEncoder,
    "number": NumberEncoder,
    "date": DateEncoder,
    "time": TimeEncoder,
    "boolean": BooleanEncoder,
}
