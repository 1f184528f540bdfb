"""JupyterHub's configuration. A hub's jupyterhub_config.py calls `configure`."""

import pwd
from pathlib import Path
from typing import Any

from traitlets.config import Config

from skewgrade.hub.layout import MARKING, Hub, search_path
from skewgrade.hub.logins import RosterAuthenticator, RosterSpawner, require_member

FORMGRADER = "formgrader"


def configure(c: Config, folder: str) -> None:
    hub = Hub.load(Path(folder))
    options = hub.options
    c.JupyterHub.bind_url = options.url
    c.JupyterHub.ssl_cert = options.certificate
    c.JupyterHub.ssl_key = options.key
    c.JupyterHub.hub_bind_url = f"http://127.0.0.1:{options.port + 1}"
    c.ConfigurableHTTPProxy.api_url = f"http://127.0.0.1:{options.port + 2}"
    c.ConfigurableHTTPProxy.command = [hub.node, hub.proxy]

    def on_roster(authenticator: Any, handler: Any, login: dict[str, Any]) -> dict[str, Any]:
        require_member(folder, login["name"])
        return login

    c.JupyterHub.authenticator_class = RosterAuthenticator
    c.RosterAuthenticator.folder = folder
    # Whichever authenticator says who somebody is, the roster decides whether they come in.
    c.Authenticator.allow_all = True
    c.Authenticator.post_auth_hook = on_roster

    c.JupyterHub.spawner_class = RosterSpawner
    c.RosterSpawner.folder = folder
    c.RosterSpawner.cmd = [str(hub.student_environment / "bin" / "jupyterhub-singleuser")]
    c.RosterSpawner.env_keep = []
    c.RosterSpawner.environment = student_variables(hub)
    c.RosterSpawner.disable_user_config = True
    c.RosterSpawner.default_url = "/lab"
    # A class logs in all at once.
    c.RosterSpawner.http_timeout = c.RosterSpawner.start_timeout = 300
    _add_staff(c, hub)
    _add_culler(c, hub)


def student_variables(hub: Hub) -> dict[str, str]:
    options = hub.options
    variables = {
        "PATH": search_path(hub.student_environment),
        "LANG": "C.UTF-8",
        "SKEWLAB_HEAP_MB": str(options.heap_mb),
        # Each would otherwise grow with the number of cores, for every student.
        "MALLOC_ARENA_MAX": "2",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        # pandas loads Arrow, whose own allocator reserves a gigabyte of the process's limit.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }
    if options.ai_model:
        key = Path(options.ai_key_file).read_text().strip() if options.ai_key_file else ""
        variables |= {
            "SKEWLAB_AI_MODEL": options.ai_model,
            "SKEWLAB_AI_BASE_URL": options.ai_base_url,
            "OPENAI_API_KEY": key,
        }
    return {name: value for name, value in variables.items() if value}


def _add_staff(c: Config, hub: Hub) -> None:
    markers = [name.lower() for name in hub.options.staff]
    staff = [name for name in markers if not hub.options.only_marks(name)]
    runtime = hub.runtime(pwd.getpwnam(hub.grader).pw_uid)
    c.JupyterHub.services = [
        {
            "name": FORMGRADER,
            "url": f"http://127.0.0.1:{hub.options.port + 3}",
            "command": [str(hub.staff_environment / "bin" / "jupyterhub-singleuser")],
            "user": hub.grader,
            "cwd": str(hub.course),
            "environment": hub.grader_variables() | {"JUPYTER_RUNTIME_DIR": str(runtime)},
            "oauth_no_confirm": True,
        },
        {
            "name": MARKING,
            "url": f"http://127.0.0.1:{hub.options.port + 4}",
            "command": [
                str(hub.staff_environment / "bin" / "python"),
                "-I",
                "-m",
                "skewgrade.hub.marking_service",
            ],
            "user": hub.grader,
            "cwd": str(hub.course),
            "environment": hub.grader_variables(),
            "oauth_no_confirm": True,
        },
    ]

    def access(service: str) -> list[str]:
        return [f"{scope}:services!service={service}" for scope in ("access", "read", "list")]

    c.JupyterHub.load_roles = [
        {"name": "staff", "scopes": access(FORMGRADER), "users": staff},
        {"name": "marker", "scopes": access(MARKING), "users": markers},
        {
            # To see and stop servers, but not to enter them: a student controls what one serves.
            "name": "instructor",
            "scopes": ["admin-ui", "list:users", "read:users", "servers"],
            "users": [name.lower() for name in hub.options.instructors],
        },
    ]

    def first_page(handler: Any) -> str:
        name = handler.current_user and handler.current_user.name
        if name in staff:
            return f"{handler.base_url}services/{FORMGRADER}/lab?formgrader=true"
        return f"{handler.base_url}services/{MARKING}/" if name in markers else ""

    c.JupyterHub.default_url = first_page


def _add_culler(c: Config, hub: Hub) -> None:
    idle = hub.options.idle_seconds
    python = str(hub.staff_environment / "bin" / "python")
    timing = [f"--timeout={idle}", f"--cull-every={min(idle, 300)}"]
    c.JupyterHub.services.append(
        {"name": "idle-culler", "command": [python, "-m", "jupyterhub_idle_culler", *timing]}
    )
    scopes = ["list:users", "read:users:activity", "read:servers", "delete:servers"]
    c.JupyterHub.load_roles.append(
        {"name": "idle-culler", "scopes": scopes, "services": ["idle-culler"]}
    )
