"""Run the car workflow from the tarball on a real Slurm and a real Pulsar, both on the loopback address."""

import getpass
import os
import secrets
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from local_galaxy.client import WORKFLOWS, get_car_inputs, run_workflow
from local_galaxy.package import unpack_tarball
from local_galaxy.processes import find_free_port, start_process
from local_galaxy.server import create_environment_resolver, run_galaxy
from wrappers.tool_xml import ROOT

PULSAR_BIN = ROOT / ".galaxy" / "pulsar" / "bin"
ADMIN_GUIDE = ROOT / "docs" / "admin.md"
MIN_R2 = 0.8

SLURM_CONF = """
ClusterName=loopback
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={control_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def run_cluster_tests(directory: Path) -> None:
    tools = unpack_tarball(directory)
    for name, service in (("slurm", _run_slurm), ("pulsar", _run_pulsar)):
        (directory / name).mkdir()
        with service(directory / name) as secret_settings:
            jobs = _read_job_config(name, secret_settings)
            with run_galaxy(directory / f"galaxy-{name}", tools=tools, overrides={"job_config": jobs}) as galaxy:
                outputs = run_workflow(
                    galaxy, WORKFLOWS["car-prices"], get_car_inputs(tools / "test-data"), directory / name / "out"
                )
                fnn_jobs = [job for job in galaxy.api.jobs.get_jobs() if job["tool_id"].startswith("fnn_")]
                runners = [galaxy.api.jobs.get_destination_params(job["id"])["Runner"] for job in fnn_jobs]
        r2 = pd.read_csv(outputs["Metrics"], sep="\t", index_col="metric").value["r2"]
        print(f"The car workflow ran on {runners}, with R² {r2:.3f}.", flush=True)
        if runners != [name] * 3 or r2 < MIN_R2:
            sys.exit(f"Expected three jobs on {name}, and an R² above {MIN_R2}.")


def _read_job_config(name: str, settings: dict[str, str]) -> dict[str, Any]:
    """Read the one that the admin guide prints, with all tools sent to one environment."""
    config: dict[str, Any] = yaml.safe_load(ADMIN_GUIDE.read_text().partition("```yaml\n")[2].partition("```")[0])
    config["execution"]["environments"][name] |= settings
    config["tools"] = [entry | {"environment": name} for entry in config["tools"]]
    return config


@contextmanager
def _run_slurm(directory: Path) -> Iterator[dict[str, str]]:
    ports = {"control_port": find_free_port(), "node_port": find_free_port()}
    host, key = socket.gethostname().partition(".")[0], directory / "munge.key"
    (directory / "slurm.conf").write_text(
        SLURM_CONF.format(host=host, user=getpass.getuser(), directory=directory, **ports)
    )
    key.touch(0o600)
    key.write_bytes(secrets.token_bytes(128))
    os.environ["SLURM_CONF"] = str(directory / "slurm.conf")  # Galaxy's sbatch and squeue need it too
    munge = [
        f"--{option}={directory}/munge.{option.partition('-')[0]}"
        for option in ("socket", "key-file", "pid-file", "seed-file")
    ]
    with ExitStack() as stack:
        log = stack.enter_context((directory / "slurm.log").open("w"))
        stack.enter_context(start_process(["/usr/sbin/munged", "--foreground", "--force", *munge], directory, log))
        time.sleep(1)
        for daemon in ("slurmctld", "slurmd"):
            stack.enter_context(start_process([f"/usr/sbin/{daemon}", "-D"], directory, log))
        yield {}


@contextmanager
def _run_pulsar(directory: Path) -> Iterator[dict[str, str]]:
    port, token = find_free_port(), secrets.token_hex(16)
    settings = {
        "private_token": token,
        "staging_directory": str(directory / "staging"),
        "persistence_directory": str(directory / "state"),
        "managers": {"_default_": {"type": "queued_python", "num_concurrent_jobs": 1}},
        "dependency_resolution": {"resolvers": [create_environment_resolver(directory)]},
        "conda_auto_init": False,
    }
    (directory / "app.yml").write_text(yaml.safe_dump(settings))
    (directory / "server.ini").write_text(
        f"[server:main]\nhost = 127.0.0.1\nport = {port}\n\n"
        f"[app:main]\npaste.app_factory = pulsar.web.wsgi:app_factory\napp_config = {directory}/app.yml\n"
    )
    with (directory / "pulsar.log").open("w") as log, start_process([PULSAR_BIN / "pulsar-serve"], directory, log):
        yield {"url": f"http://127.0.0.1:{port}/", "private_token": token}
