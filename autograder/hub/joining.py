"""What a course adds to a JupyterHub's configuration. `add_bvkit_course` is printed, so it stands alone."""

# mypy: allow-untyped-defs


def add_bvkit_course(c, service, site):
    """Let each person, and their server, use a course's site. Whatever is set above is kept."""
    from jupyterhub import roles, version_info

    def so_far(setting, empty):
        return setting.get_value(empty) if hasattr(setting, "get_value") else setting

    hub, access = c.JupyterHub, f"access:services!service={service['name']}"
    hub.services = [*so_far(hub.services, []), service]
    scopes = {role["name"]: role["scopes"] for role in roles.get_default_roles()}
    hub.load_roles = list(so_far(hub.load_roles, []))
    for name in ("user", "server"):
        role = next((each for each in hub.load_roles if each["name"] == name), {})
        # JupyterHub ignores extra_user_scopes once the role has scopes of its own.
        if name == "user" and "scopes" not in role and version_info >= (6,):
            hub.extra_user_scopes = {*so_far(hub.extra_user_scopes, set()), access}
            continue
        if not role:
            hub.load_roles.append(role)
        role.update(name=name, scopes=[*role.get("scopes", scopes[name]), access])
    # A list here takes the place of the role `server`.
    if isinstance(own := so_far(c.Spawner.get("server_token_scopes"), []), list) and own:
        c.Spawner.server_token_scopes = [*own, access]
    variables = c.Spawner.environment = dict(so_far(c.Spawner.environment, {}))
    if variables.setdefault("BVKIT_SITE", site) != site:
        variables["BVKIT_SITE_" + service["name"].upper().replace("-", "_")] = site
