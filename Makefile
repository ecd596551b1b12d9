PYTHON ?= python3
PORT ?= 8080
DATA ?= test-data

BIN := .venv/bin
RUN := PYTHONPATH=scripts $(BIN)/python
PARALLEL_PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4
UV := .venv-uv/bin/uv
# uv finds the interpreter that .python-version names, or downloads it.
CREATE_VENV := $(UV) venv --quiet --clear
INSTALL := $(UV) pip install --quiet --compile-bytecode
TOOLS_ENV := .venv/installed
GALAXY_ENV := .galaxy/venv/installed
PULSAR_ENV := .galaxy/pulsar/installed
PEERS_ENV := .venv-peers/installed
CONDA ?= .galaxy/conda
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo serve test quick lint coverage tools test-data pictures package conda-test cluster-test benchmark install

demo: install  ## Run the car workflow in a local Galaxy, on the four files in DATA
	$(RUN) -m local_galaxy demo --data "$(DATA)"

serve: install  ## Leave a local Galaxy running for a browser
	$(RUN) -m local_galaxy serve --port $(PORT)

# The tests that need Galaxy share one server, so they run in one process.
test: install coverage  ## Every test: pytest, planemo lint, and planemo test against a real Galaxy
	$(BIN)/pytest -m galaxy

quick: $(TOOLS_ENV)  ## The tests that need neither Galaxy nor much time
	$(PARALLEL_PYTEST) -m "not galaxy and not slow"

lint: $(TOOLS_ENV)
	$(BIN)/ruff check scripts tests tools/run.py
	$(BIN)/ruff format --check scripts tests tools/run.py
	$(BIN)/mypy
	$(BIN)/lint-imports

coverage: $(TOOLS_ENV)  ## The tests that need no Galaxy; fails below 90% branch coverage of the package
	$(PARALLEL_PYTEST) -m "not galaxy" --cov

tools: $(TOOLS_ENV)  ## Regenerate tools/*.xml, the workflows and docs/reference.md
	$(RUN) -m wrappers

test-data: $(TOOLS_ENV)
	$(RUN) scripts/make_test_data.py

pictures: install  ## Remake the pictures of the docs and lessons, in a local Galaxy and Chromium
	$(RUN) -m local_galaxy pictures

package: $(TOOLS_ENV)  ## The Tool Shed tarball
	$(BIN)/planemo shed_build

# TensorFlow's conda build needs this processor level. Not every channel mirror maps each processor model to its level.
conda-test: export CONDA_OVERRIDE_ARCHSPEC ?= x86_64_v3
conda-test: install $(CONDA)/bin/conda  ## planemo test on the unpacked tarball, with requirements from conda-forge
	$(RUN) -m local_galaxy conda --conda "$(CONDA)"

cluster-test: install $(PULSAR_ENV) | /usr/sbin/slurmctld  ## The car workflow from the tarball, on Slurm and on Pulsar
	$(RUN) -m local_galaxy cluster

benchmark: install $(PEERS_ENV)  ## Every tool beside its peers; docs/performance.md describes ARGS
	$(RUN) -m benchmarks --torch .venv-peers/bin/python $(ARGS)

install: $(TOOLS_ENV) $(GALAXY_ENV)
	@$(BIN)/python -m compileall -q scripts/galaxy_fnn

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet uv

$(TOOLS_ENV): setup.cfg constraints.txt .python-version | $(UV)
	$(CREATE_VENV) .venv
	$(INSTALL) --python $(BIN)/python --constraints constraints.txt --editable ".[dev]"
	touch $@

# Galaxy's pins clash with TensorFlow's, so it has an environment of its own.
$(GALAXY_ENV): scripts/local_galaxy/requirements.txt scripts/local_galaxy/overrides.txt .python-version | $(UV)
	$(CREATE_VENV) .galaxy/venv
	$(INSTALL) --python .galaxy/venv/bin/python --requirements $< --overrides $(word 2,$^)
	touch $@

$(PULSAR_ENV): scripts/local_galaxy/overrides.txt .python-version | $(UV)
	$(CREATE_VENV) .galaxy/pulsar
	$(INSTALL) --python .galaxy/pulsar/bin/python "pulsar-app[web]==0.16.0" --overrides $<
	touch $@

$(PEERS_ENV): | $(UV)
	$(CREATE_VENV) .venv-peers
	$(INSTALL) --python .venv-peers/bin/python torch==2.16.0 numpy
	touch $@

$(CONDA)/bin/conda:
	micromamba create --quiet --yes --prefix "$(abspath $(CONDA))" --channel conda-forge conda

/usr/sbin/slurmctld:
	$(SUDO) apt-get update
	$(SUDO) apt-get install --yes --no-install-recommends slurmctld slurmd slurm-client munge
