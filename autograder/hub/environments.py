"""The two environments that servers run in. Only the staff's holds bvkit, and so the answers."""

import json
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

from autograder.files import read_folder, replace_folder, write_whole
from autograder.hub.access import KIT_PACKAGES, keep_for_staff
from autograder.hub.installers import build_environment, site_packages
from autograder.hub.site import SERVER_CONFIG, Site
from autograder.hub.system import run
from autograder.model.assignment import HELPER_FILE
from autograder.model.versions import installed_at

TEMPLATES = Path(__file__).with_name("templates")
# Formgrader is a page inside a JupyterLab page, which the Hub forbids by default.
FRAME_POLICY = "frame-ancestors 'self'"
_JUPYTER = (
    "jupyterhub",
    "jupyterlab",
    "jupyter-server",
    "jupyter-client",
    "ipykernel",
    "nbconvert",
    "nbgrader",
)
_FOR_NOTEBOOKS = ("ipython", "ipywidgets", "matplotlib", "numpy", "pandas", "scikit-learn", "scipy")


def build_environments(site: Site, say: Callable[[str], None]) -> None:
    common = [*_JUPYTER, *_FOR_NOTEBOOKS, *site.course.settings.hub.packages]
    build_environment(site, site.student_env, common, say)
    _configure_students(site)
    keep_for_staff(site, site.staff_env)
    # The extras' markers are false with no extra chosen.
    kit = map(Requirement, distribution("bvkit").requires or [])
    needed = [str(each) for each in kit if not each.marker or each.marker.evaluate({"extra": ""})]
    build_environment(site, site.staff_env, [*common, *needed], say)
    _copy_kit(site.staff_env)
    _configure_staff(site)


def _configure_students(site: Site) -> None:
    env = site.student_env
    _configure_jupyter(env, without=("formgrader", "course_list", "create_assignment"), headers={})
    settings = {"MAILBOXES": site.mailboxes, "COURSE_ID": site.course.settings.id}
    _write_nbgrader_config(env, "student_config.py", settings)
    write_whole((env / SERVER_CONFIG).with_suffix(".py"), (TEMPLATES / "first_view.py").read_bytes())


def _configure_staff(site: Site) -> None:
    headers = {"Content-Security-Policy": FRAME_POLICY}
    _configure_jupyter(site.staff_env, without=("assignment_list", "course_list"), headers=headers)
    _write_nbgrader_config(site.staff_env, "staff_config.py", {"COURSE": site.course.root})
    macro = TEMPLATES / "mathjax.html.j2"
    write_whole(
        site.staff_env / "share/jupyter/nbconvert/templates/formgrade" / macro.name, macro.read_bytes()
    )


def _write_nbgrader_config(env: Path, template: str, values: dict[str, object]) -> None:
    text = (TEMPLATES / f"{template}.in").read_text()
    write_whole(
        env / "etc/jupyter/nbgrader_config.py", text.format_map({k: str(v) for k, v in values.items()})
    )


def _configure_jupyter(env: Path, without: tuple[str, ...], headers: dict[str, str]) -> None:
    server = {
        "ServerApp": {
            "jpserver_extensions": {f"nbgrader.server_extensions.{name}": False for name in without},
            "tornado_settings": {"headers": headers},
            # A login shell would take the environment off PATH.
            "terminado_settings": {"shell_command": ["/bin/bash"]},
        },
        # Otherwise any account on the machine can listen to a kernel's input and output.
        "MappingKernelManager": {"transport_encryption": "auto"},
        "LabApp": {"extension_manager": "readonly"},
    }
    write_whole(env / SERVER_CONFIG, json.dumps(server, indent=2))
    plugins = [f"@jupyter/nbgrader:{name.replace('_', '-')}" for name in without]
    disabled = dict.fromkeys([*plugins, "@jupyterlab/apputils-extension:announcements"], True)
    write_whole(env / "etc/jupyter/labconfig/page_config.json", json.dumps({"disabledExtensions": disabled}))


def _copy_kit(env: Path) -> None:
    """Copy the running bvkit, however it was installed, so that formgrader grades as the command does."""
    packages, kit = site_packages(env), distribution("bvkit")
    for package in KIT_PACKAGES:
        replace_folder(packages / package, read_folder(installed_at(package).parent))
    write_whole(packages / HELPER_FILE, installed_at("bvhelper").read_bytes())
    write_whole(packages / "bvkit.dist-info/METADATA", kit.read_text("METADATA") or "")
    write_whole(env / "bin/bvkit", f"#!{env}/bin/python\nfrom autograder.cli import main\n\nmain()\n")
    (env / "bin/bvkit").chmod(0o755)
    run(env / "bin/python", "-m", "compileall", "-q", *(packages / package for package in KIT_PACKAGES))
