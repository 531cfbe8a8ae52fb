"""Where BVKIT_SITE is set, the server puts this folder on the path that its terminals search for settings."""

from bvkit_student import configure

configure(get_config())  # type: ignore[name-defined]
