"""The parts of other libraries that we use or replace, although their makers promise nothing about them.

Replacing a method that has gone raises no error. It just stops having an effect, so each is named here.
"""

import inspect
import pkgutil
import sys

import IPython
import pytest
from IPython.core.interactiveshell import InteractiveShell

SHELL = "IPython.core.interactiveshell:InteractiveShell."
HOOK = "IPython.core.displayhook:DisplayHook."
PUBLISHER = "IPython.core.displaypub:DisplayPublisher."
CONVERTER = "nbgrader.converters:GenerateAssignment."
EXPANDER = "nbgrader.preprocessors:InstantiateTests."
# By the file that relies on it: each name, and its first parameters. With None, it need only be there.
USED = {
    "sandbox/inside/top_down.py": {
        SHELL + "run_ast_nodes": "self nodelist cell_name interactivity compiler result",
        SHELL + "builtin_trap": None,
        "IPython.core.ultratb:AutoFormattedTB.set_mode": "self mode",
    },
    "sandbox/inside/lookout.py": {
        SHELL + "showtraceback": "self exc_tuple",
        SHELL + "showsyntaxerror": "self filename",
        SHELL + "system": "self cmd",
        SHELL + "getoutput": "self cmd",
    },
    "sandbox/inside/cells.py": {
        SHELL + "showindentationerror": "self",
        SHELL + "enable_matplotlib": "self gui",
        "IPython.core.pylabtools:activate_matplotlib": "backend",
        "matplotlib_inline.backend_inline:configure_inline_support": "shell backend",
    }
    | ({SHELL + "_format_exception_for_storage": "self exception"} if IPython.version_info >= (9, 1) else {}),
    "sandbox/inside/outputs.py": {
        HOOK + "write_output_prompt": "self",
        HOOK + "write_format_data": "self format_dict md_dict",
        PUBLISHER + "publish": "self data metadata",
        PUBLISHER + "clear_output": "self wait",
    },
    "sandbox/refereeing/referee.py": {
        "IPython.core.compilerop:CachingCompiler.cache": "self transformed_code number",
        SHELL + "var_expand": "self cmd depth",
        SHELL + "ast_transformers": None,
        SHELL + "input_transformers_post": None,
        HOOK + "quiet": "self",
    },
    "syntax/magics.py": {"IPython.core.inputtransformer2:TransformerManager.transform_cell": "self cell"},
    "syntax/newer.py": {"ruff.__main__:find_ruff_bin": ""},
    "ordinary/jupyter.py": {"ipykernel.kernelapp:launch_new_instance": "argv", "ipykernel_launcher": None},
    "ordinary/autotests.py": {
        EXPANDER + "_execute_code_snippet": "self code",
        EXPANDER + "_load_test_template_file": "self resources",
        EXPANDER + "preprocess_cell": "self cell resources index",
        EXPANDER + "sanitizers": None,
    },
    "course/releasing/converter.py": {
        CONVERTER + "_format_dest": "self assignment_id student_id",
        CONVERTER + "_format_source": "self assignment_id student_id",
        CONVERTER + "init_notebooks": "self",
        CONVERTER + "convert_single_notebook": "self notebook_filename",
        CONVERTER + "run_post_convert_hook": "self",
    },
    "judge/suite.py": {
        "pytest:Item.ihook": None,
        "pytest:TestReport": "nodeid location keywords outcome longrepr when",
    },
    "sandbox/confining/semaphores.py": {
        "_multiprocessing:SemLock._rebuild": None,
        "_posixshmem:shm_open": "path flags mode",
        "_posixshmem:shm_unlink": "path",
        "multiprocessing.heap:Arena._dir_candidates": None,
        "multiprocessing.context:ForkServerProcess._Popen": "process_obj",
        "multiprocessing.context:SpawnProcess._Popen": "process_obj",
    },
    "sandbox/confining/landlock.py": {
        "py_landlock.landlock_sys:create_ruleset": "attr",
        "py_landlock.landlock_sys:add_rule": "ruleset_fd attr",
        "py_landlock.landlock_sys:restrict_self": "ruleset_fd flags",
        "py_landlock.abi:get_supported_fs": "abi",
        "py_landlock.abi:get_supported_scope": "abi",
    },
    "hub/authenticator.py": {
        "jupyterhub.auth:Authenticator.check_allow_config": "self",
        "jupyterhub.app:JupyterHub.users": None,
        "jupyterhub.spawner:Spawner.poll_and_notify": "self",
    },
    "hub/signing_out.py": {
        "jupyterhub.orm:User.find": "db name",
        "jupyterhub.orm:User.cookie_id": None,
        "jupyterhub.orm:User.api_tokens": None,
        "jupyterhub.orm:User.oauth_codes": None,
        "jupyterhub.utils:new_token": None,
    },
    "bvcore/fits/trees.py": {
        "sklearn.tree:DecisionTreeRegressor.fit": "self X y sample_weight check_input",
        "sklearn.tree:DecisionTreeRegressor.apply": "self X check_input",
        "sklearn.tree._tree:Tree.compute_node_depths": None,
        "sklearn.tree._tree:Tree.value": None,
    },
}
ADVICE = "Adapt that file, or put an upper bound on the library in pyproject.toml."


@pytest.mark.skipif(sys.platform != "linux", reason="some are only on Linux")
@pytest.mark.parametrize(("user", "name"), [(user, name) for user in USED for name in USED[user]])
def test_it_is_still_there(user, name):
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        pytest.fail(f"{name} has gone, and {user} relies on it. {ADVICE}", pytrace=False)
    if (expected := USED[user][name]) is None:
        return
    expected, parameters = expected.split(), list(inspect.signature(found).parameters.values())
    added = [p for p in parameters[len(expected) :] if p.default is p.empty and "*" not in str(p)]
    if [p.name for p in parameters[: len(expected)]] != expected or added:
        now = inspect.signature(found)
        pytest.fail(f"{name} now takes {now}, and {user} expects {expected}. {ADVICE}", pytrace=False)


@pytest.mark.parametrize("method", ["run_ast_nodes", "showtraceback"])
def test_ipython_still_runs_a_cell_through(method):
    assert f"self.{method}(" in inspect.getsource(InteractiveShell), f"IPython no longer calls it. {ADVICE}"
