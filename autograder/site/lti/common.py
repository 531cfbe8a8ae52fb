"""What the views for an LMS share."""

from flask import Blueprint

blueprint = Blueprint(
    "lti", __name__, template_folder="templates", static_folder="static", static_url_path="/lti-static"
)
