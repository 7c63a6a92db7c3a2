import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest

from tests.web.support import Visitor, contents
from winze.cli import main
from winze.errors import WinzeError
from winze.web import server
from winze.web.app import ROUTES
from winze.web.gate import COOKIE, MOST_FORM_BYTES, SIGN_OUT
from winze.web.homes import home_of
from winze.web.rendering import STATIC

PATHS = {
    *(path.format(kind="entities") for _, path, _ in ROUTES),
    *(f"/static/{file.name}" for file in STATIC.iterdir()),
    SIGN_OUT,
    "/no-such-page",
}


@pytest.mark.parametrize("mode", ["site", "team_site"])
def test_no_route_answers_without_credentials(mode, request):
    stranger = Visitor(request.getfixturevalue(mode))
    wrong = f"{COOKIE}=wrong"
    for path in PATHS:
        for method in ("GET", "POST"):
            for query, cookie in (("", None), ("", wrong), ("?token=wr%C3%B6ng", None)):
                reply = stranger.request(method, path + query, cookie=cookie)
                assert reply.status == 401, (method, path)
                assert "sales" not in reply.text
                assert "set-cookie" not in reply.headers
                assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_a_token_becomes_a_cookie_and_leaves_the_address(site, solo):
    reply = Visitor(site).get("/lineage", selector="x", token=solo.token)
    home = home_of(solo.token)
    assert (reply.status, reply.headers["location"]) == (303, f"{home}/lineage?selector=x")
    assert "HttpOnly" in reply.headers["set-cookie"]
    assert "SameSite=lax" in reply.headers["set-cookie"]
    elsewhere = Visitor(site).get("//a.invalid", token=solo.token)
    assert elsewhere.headers["location"] == f"{home}/a.invalid"


def test_the_cookie_goes_only_to_a_path_that_other_servers_do_not_know(site, solo):
    jar = CookieJar()
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(jar))
    with browser.open(f"{site}/lineage?selector=entity/order&token={solo.token}") as reply:
        links = re.findall('(?:href|src|action)="(/[^/"]*)', reply.read().decode())
    assert set(links) == {home_of(solo.token)}

    for path in ("/", "/lineage", f"{home_of('another')}/"):
        unsent = Request(f"http://127.0.0.1:1{path}")
        jar.add_cookie_header(unsent)
        assert not unsent.has_header("Cookie")
    assert home_of(solo.token) not in str(Visitor(site).get("/"))


def test_only_a_loopback_host_is_answered(owner):
    for host in ("a.invalid", "localhost.a.invalid", "[::1"):
        assert owner.request("GET", "/", host=host).status == 421
    assert owner.request("GET", "/", host="localhost:9000").status == 200


def test_a_change_needs_our_origin_and_this_sessions_form(owner, sales):
    before, form = contents(sales), owner.filled_form()
    for origin in (None, "null", "http://a.invalid", "http://127.0.0.1:1"):
        assert owner.save(form, origin=origin).status == 403
    for csrf in ("", "wröng"):
        assert owner.save(form | {"csrf": csrf}).status == 403
    assert owner.save(form | {"notes": "x" * MOST_FORM_BYTES}).status == 413
    assert owner.request("GET", "/revision", origin="http://a.invalid").status == 403
    assert contents(sales) == before
    assert owner.save(form).status == 303


def test_no_route_reaches_another_model_or_a_file(owner, sales):
    other = sales / "private"
    other.mkdir()
    (other / "winze.yaml").write_text("")
    (other / "t.lineage").write_text("target t {\nschema s {\ntable u {\ncolumn c int\n}\n}\n}\n")
    assert owner.get("/object", selector="model:private:table:t.s.u").status == 404
    assert owner.get("/static/../app.py").status == 404
    assert owner.get("/rpc", method="daemon.status").status == 404
    assert "Git knows no commit" in owner.get("/changes", ref=str(other)).words
    assert "means the same" in owner.get("/changes", path=str(other), model=str(other)).words
    assert "pii" in owner.get("/object", selector="entity/order", model=str(other)).words


def test_a_viewer_sees_everything_and_changes_nothing(team_site, tokens, sales):
    viewer, before = Visitor(team_site, tokens["analyst"]), contents(sales)
    page = viewer.get("/object", selector="mapping/export_amount")
    assert page.status == 200
    assert "Delete" not in page.words
    base = json.loads(viewer.get("/revision").text)["fingerprint"]
    form = page.hidden | {"name": "export_amount", "base": base}
    for path in (path for method, path, _ in ROUTES if method == "POST"):
        reply = viewer.request("POST", path, form)
        assert (reply.status, "Edit permission" in reply.words) == (403, True)
    assert contents(sales) == before


def test_a_removed_member_is_out_at_once(team_site, team, tokens):
    steward = Visitor(team_site, tokens["steward"])
    form = steward.filled_form()
    team.remove("steward")
    assert steward.get("/").status == steward.save(form).status == 401


def test_a_broken_team_file_admits_nobody(team_site, tokens, tmp_path):
    steward = Visitor(team_site, tokens["steward"])
    (tmp_path / "team.json").write_text("{")
    assert steward.get("/").status == 503


def test_of_two_simultaneous_saves_exactly_one_wins(team_site, tokens, sales):
    editors = [Visitor(team_site, tokens[name]) for name in ("steward", "engineer")]
    for turn in range(3):
        notes = [f"first of {turn}", f"second of {turn}"]
        forms = [
            e.filled_form("export_amount", notes=n) for e, n in zip(editors, notes, strict=True)
        ]
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(Visitor.save, editors, forms))
        statuses = [reply.status for reply in replies]
        assert sorted(statuses) == [303, 409]
        saved = (sales / "legacy.lineage").read_text()
        assert [note in saved for note in notes] == [status == 303 for status in statuses]
        conflict = replies[statuses.index(409)].words
        assert "mapping/export_amount was changed" in conflict
        assert all(note in conflict for note in notes)


def test_the_team_command_stores_only_a_hash(tmp_path, capsys):
    file = tmp_path / "team.json"
    assert main(["team", "add", str(file), "steward", "--edit"]) == 0
    token, stored = capsys.readouterr().out.strip(), file.read_text()
    assert token not in stored
    assert '"permission": "edit"' in stored
    assert file.stat().st_mode & 0o777 == 0o600
    assert main(["team", "add", str(file), "steward"]) == 1
    assert main(["team", "remove", str(file), "nobody"]) == 1
    assert file.read_text() == stored
    assert main(["team", "remove", str(file), "steward"]) == 0
    assert "steward" not in file.read_text()


def test_the_team_command_leaves_another_kind_of_file_alone(tmp_path, capsys):
    (file := tmp_path / "notes.txt").write_text("precious")
    assert main(["team", "add", str(file), "steward"]) == 1
    assert "cannot be read as a team file" in capsys.readouterr().err
    assert file.read_text() == "precious"


def test_any_other_address_needs_team_mode(monkeypatch):
    monkeypatch.delattr(server.socket, "create_server")  # So that a failure opens no port.
    with pytest.raises(WinzeError, match="--team"):
        server.listen("0.0.0.0", 0, loopback_only=True)


def test_the_command_prints_an_address_that_works(sales, daemon_socket):
    command = [sys.executable, "-m", "winze", "web", sales, "--port", "0"]
    environment = os.environ | {"WINZE_SOCKET": str(daemon_socket), "CI": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address, token = process.stdout.readline().strip().split("/?token=")
            assert address.startswith("http://127.0.0.1:")
            assert "Overview" in Visitor(address, token).get("/").words
        finally:
            process.send_signal(signal.SIGTERM)
