"""Start and stop Galaxy and its task worker, on SQLite and the loopback address."""

import os
import secrets
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
import yaml
from bioblend.galaxy import GalaxyInstance

from galaxy_fnn import limits
from local_galaxy.processes import find_free_port, start_process
from wrappers.catalog import WRAPPERS
from wrappers.tool_xml import ROOT, read_requirements

GALAXY_BIN = ROOT / ".galaxy" / "venv" / "bin"
USER = "planemo@galaxyproject.org"  # the account that planemo expects
START_TIMEOUT_SECONDS = 600
OFFLINE = dict.fromkeys(
    [
        "conda_auto_init",
        "conda_auto_install",
        "involucro_auto_init",
        "enable_mulled_containers",
        "enable_tool_shed_check",
        "biotools_use_api",
        "tool_training_recommendations",
        "enable_tool_recommendations",
        "enable_help_forum_tool_panel_integration",
    ],
    False,
)


@dataclass(frozen=True)
class Galaxy:
    url: str
    admin_key: str
    user_key: str
    processes: list[subprocess.Popen[bytes]]
    log: Path

    @property
    def api(self) -> GalaxyInstance:
        return GalaxyInstance(self.url, self.user_key)

    def require_running(self) -> None:
        _require_running(self.processes, self.log)


@contextmanager
def run_galaxy(
    directory: Path, port: int = 0, tools: Path = ROOT / "tools", overrides: dict[str, Any] | None = None
) -> Iterator[Galaxy]:
    """`directory` holds the database and datasets. Port 0 takes any free one. `overrides` go into galaxy.yml."""
    port, admin_key, log = find_free_port(port), secrets.token_hex(16), directory / "galaxy.log"
    url, settings = f"http://127.0.0.1:{port}", _create_settings(directory, tools, admin_key) | (overrides or {})
    (directory / "galaxy.yml").write_text(yaml.safe_dump({"galaxy": settings}))
    variables = {
        "GALAXY_CONFIG_FILE": str(directory / "galaxy.yml"),
        "C_FORCE_ROOT": "1",
        "PATH": f"{GALAXY_BIN}{os.pathsep}{os.environ['PATH']}",
    }
    queues = "celery,galaxy.internal,galaxy.external"
    commands = [
        ["galaxy-web", "--bind", f"127.0.0.1:{port}"],
        ["celery", "--app", "galaxy.celery", "worker", "--pool", "threads", "--concurrency", "2", "--queues", queues],
    ]
    print(f"Starting Galaxy, which takes about a minute. Its log is {log}", flush=True)
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        processes = [stack.enter_context(start_process(command, directory, output, variables)) for command in commands]
        _wait_until_up(url, processes, log)
        requests.get(url, timeout=120)  # the first page view creates the user
        admin = GalaxyInstance(url, admin_key)
        (user,) = admin.users.get_users(f_email=USER)
        yield Galaxy(url, admin_key, admin.users.get_or_create_user_apikey(user["id"]), processes, log)


def create_environment_resolver(directory: Path) -> dict[str, str]:
    """Every requirement resolves to the Python environment that runs this."""
    for name, version in read_requirements().items():
        script = directory / "dependencies" / name / version / "env.sh"
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(f'export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"\n')
    return {"type": "galaxy_packages", "base_path": str(directory / "dependencies")}


def _create_settings(directory: Path, tools_directory: Path, admin_key: str) -> dict[str, Any]:
    directory.mkdir(parents=True, exist_ok=True)
    tools = "".join(f'<tool file="{tools_directory}/fnn_{name}.xml"/>' for name in WRAPPERS)
    (directory / "tool_conf.xml").write_text(
        '<toolbox><section id="get" name="Get data"><tool file="data_source/upload.xml"/></section>'
        f'<section id="fnn" name="Neural networks">{tools}</section><section id="lists" name="Collections">'
        '<tool file="${model_tools_path}/filter_failed_collection.xml"/>'
        '<tool file="${model_tools_path}/extract_dataset.xml"/></section></toolbox>'
    )
    (directory / "tool_sheds_conf.xml").write_text("<tool_sheds/>")
    if not (secret := directory / "id_secret").exists():
        secret.write_text(secrets.token_hex(16))
    jobs = {
        "runners": {"local": {"load": "galaxy.jobs.runners.local:LocalJobRunner", "workers": 2}},
        "execution": {
            "default": "local",
            "environments": {"local": {"runner": "local", "local_slots": min(4, limits.get_cpu_count())}},
        },
    }
    return OFFLINE | {
        "data_dir": str(directory / "data"),
        # With SQLite's default timeout of 5 s, jobs fail with "database is locked" on a slow machine.
        "database_connection": f"sqlite:///{directory}/galaxy.sqlite?isolation_level=IMMEDIATE&timeout=120",
        "tool_config_file": str(directory / "tool_conf.xml"),
        "tool_sheds_config_file": str(directory / "tool_sheds_conf.xml"),
        "job_config": jobs,
        "id_secret": secret.read_text(),
        "bootstrap_admin_api_key": admin_key,
        "single_user": USER,
        "admin_users": f"{USER},test@bx.psu.edu",
        "dependency_resolvers": [create_environment_resolver(directory)],
        "enable_celery_tasks": True,
        "metadata_strategy": "directory_celery",
        "amqp_internal_connection": f"sqlalchemy+sqlite:///{directory}/broker.sqlite",
        "celery_conf": {"result_backend": f"db+sqlite:///{directory}/results.sqlite"},
        "log_level": "INFO",
    }


def _wait_until_up(url: str, processes: list[subprocess.Popen[bytes]], log: Path) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        _require_running(processes, log)
        with suppress(requests.RequestException):
            if requests.get(f"{url}/api/version", timeout=5).ok:
                return
        time.sleep(1)
    raise RuntimeError(f"Galaxy did not answer within {START_TIMEOUT_SECONDS} s. See {log}")


def _require_running(processes: list[subprocess.Popen[bytes]], log: Path) -> None:
    """Without its worker, Galaxy's jobs would hang without a message."""
    if any(process.poll() is not None for process in processes):
        log_tail = "".join(log.read_text(errors="replace").splitlines(keepends=True)[-30:])
        raise RuntimeError(f"Galaxy or its worker has stopped. {log} ends:\n{log_tail}")
