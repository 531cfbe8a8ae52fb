import requests


def test_a_link_signs_in_until_it_is_revoked(app, student):
    assert student.get("/").status_code == 200
    app.extensions["bvkit"].links.revoke("s1")
    assert student.get("/").status_code == 401


def test_a_stranger_is_told_how_to_sign_in(served):
    answer = requests.get(served.url)
    assert answer.status_code == 401 and "personal link" in answer.text
