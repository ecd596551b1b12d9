import dataclasses
import json
from typing import get_args

import pytest

from galaxy_fnn.commands import COMMANDS
from galaxy_fnn.galaxy_inputs import read_galaxy_inputs
from galaxy_fnn.nn.defaults import resolve_config
from galaxy_fnn.options.config import ModelConfig
from galaxy_fnn.options.resolution import ResolvedConfig
from galaxy_fnn.options.tools import TrainOptions
from helpers import assert_error, expect_error, make_regression_table

OUT_OF_BOUNDS = [
    (command_name, name, bound + step)
    for command_name, command in COMMANDS.items()
    for name, option in command.options.get_declarations().items()
    for bound, step in ((option.low, -1), (option.high, 1))
    if bound is not None
]


@pytest.mark.parametrize(("command", "name", "value"), OUT_OF_BOUNDS)
def test_every_bound_is_enforced(command, name, value):
    options = COMMANDS[command].options
    required = {n: "file" for n, option in options.get_declarations().items() if option.default is ...}
    with expect_error("invalid_value", name=name, value=value):
        options.validate_options(required | {name: value})


@pytest.mark.parametrize(
    ("flags", "code", "fields"),
    [
        ({"layers": "8:relu,lambda:x"}, "unknown_layer_type", {"number": 2, "value": "lambda:x"}),
        ({"layers": "flatten:3"}, "too_many_layer_values", {"number": 1}),
        ({"layers": "dropout:1"}, "invalid_value", {"name": "rate"}),
        ({"layers": "8:relu,features"}, "feature_layer_not_first", {"number": 2}),
        ({"optimizer": "adam", "momentum": 0.9}, "inapplicable_option", {"choices": ["sgd", "rmsprop"]}),
        ({"optimizer": "sgd", "nesterov": True}, "nesterov_needs_momentum", {}),
        ({"learning_rate": "nan"}, "invalid_value", {"name": "learning_rate"}),
        ({"loss": "poisson", "output_activation": "linear"}, "activation_unsuited_to_loss", {}),
        ({"task": "binary", "output_activation": "softmax"}, "activation_unsuited_to_task", {"choices": ("sigmoid",)}),
        ({"task": "regression", "loss": "binary_crossentropy"}, "loss_unsuited_to_task", {"task": "regression"}),
        ({"network": "perceptron", "task": "regression"}, "perceptron_needs_classes", {}),
        ({"network": "perceptron", "loss": "mse"}, "perceptron_objective_is_fixed", {}),
        ({"epoch": 3}, "invalid_arguments", {}),
    ],
)
def test_an_invalid_spec_is_refused(fnn, flags, code, fields):
    assert_error(fnn.get_error("build", **flags), code, **fields)


def test_an_error_in_a_layer_names_its_number(fnn):
    error = fnn.get_error("build", layers="8:relu,4:rleu")
    assert_error(error, "invalid_choice", name="activation", value="rleu")
    assert [message.fields for message in error.context] == [{"item": "Layer", "number": 2}]


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ({"layers": "8:relu,batch_norm", "descent": "stochastic"}, "batch_norm_needs_batches"),
        ({"output_activation": "softmax"}, "activation_unsuited_to_task"),
        ({"network": "perceptron"}, "perceptron_needs_classes"),
        ({"loss": "poisson"}, "targets_out_of_range"),
        ({"layers": "reshape:28x28,flatten"}, "reshape_size_mismatch"),
    ],
)
def test_a_spec_that_does_not_suit_the_table_is_refused(fnn, spec, code):
    assert_error(fnn.get_error("train", table=make_regression_table(), target="y", spec=fnn.write_spec(**spec)), code)


@pytest.mark.parametrize("values", [{}, {"layers": [], "descent": "full_batch"}, {"network": "perceptron"}])
def test_a_resolved_config_leaves_nothing_open(values):
    config = resolve_config(ModelConfig.validate_options(values), "binary", 500, 9)
    fields = dataclasses.fields(ResolvedConfig)
    assert [f.name for f in fields if getattr(config, f.name) in (None, "auto") or type(None) in get_args(f.type)] == []
    assert ResolvedConfig.from_spec(config.spec) == config


def test_a_galaxy_form_becomes_flat_options(fnn):
    def read_form(form, options):
        return options.validate_options(read_galaxy_inputs(fnn.write_file(json.dumps(form)), options))

    layer = {"type_choice": {"type": "dense", "units": 3, "section": {"l2": 0.5}}}
    form = {"network_choice": {"network": "layers", "layers": [layer]}, "epochs": None, "more": {"learning_rate": 0.0}}
    assert read_form(form, ModelConfig) == ModelConfig.validate_options({"layers": "3:relu:l2=0.5", "learning_rate": 0})
    form = {
        "table": "t.dat",
        "answers_choice": {"answers": "pick", "target": [3]},
        "columns": {"ignore": "a, 2-4", "numeric": ""},
    }
    options = read_form(form, TrainOptions)
    assert (options.target, options.ignore, options.numeric) == ([3], ["a, 2-4"], [])
