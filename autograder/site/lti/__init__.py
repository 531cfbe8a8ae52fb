"""Launching from an LMS, with LTI 1.3. Importing a file of views adds them to the blueprint."""

from autograder.site.lti import connecting, launching, picking, services
from autograder.site.lti.common import blueprint

__all__ = ["blueprint", "connecting", "launching", "picking", "services"]
