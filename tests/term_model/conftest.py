import pytest

pytest.register_assert_rewrite("term_model.checks", "term_model.real")
