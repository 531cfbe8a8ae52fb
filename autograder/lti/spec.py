"""LTI's long names."""

SPEC = "https://purl.imsglobal.org/spec/"
# The rights that the site uses, and so asks for when it is registered.
COLUMNS_SCOPE = f"{SPEC}lti-ags/scope/lineitem"
SCORES_SCOPE = f"{SPEC}lti-ags/scope/score"
ROSTER_SCOPE = f"{SPEC}lti-nrps/scope/contextmembership.readonly"
