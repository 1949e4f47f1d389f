"""Tokens and sessions end when they should, on both databases."""

import subprocess

from service_case import OnPostgres, OnSqlite

UNAUTHORIZED = (401, "unauthorized")


def secret(headers):
    return headers["Authorization"].split()[1]


def sign_in(daemon, token, headers=None):
    """The headers that the browser sends from then on."""
    cookie = daemon.call("POST", "/api/v1/session", {"token": f" {secret(token)}\r\n"}, headers).headers["Set-Cookie"]
    return {"Cookie": "other=1; " + cookie.split(";")[0], "Origin": daemon.url}


def name(daemon, headers):
    return daemon.get("/api/v1/session", headers)["name"]


class TokenTests:
    def test_a_browser_gets_a_cookie_that_is_not_its_token(self):
        daemon = self.start("--require-tokens")
        ada = daemon.token("ada")
        self.assertEqual(daemon.call("POST", "/api/v1/session", {"token": "x"}).refusal, UNAUTHORIZED)
        reply = daemon.call("POST", "/api/v1/session", {"token": secret(ada)}, {"X-Forwarded-Proto": "https"})
        self.assertRegex(reply.headers["Set-Cookie"], "HttpOnly; SameSite=Strict.*; Secure")
        cookie_name, session = reply.headers["Set-Cookie"].split(";")[0].split("=")
        self.assertIsNone(name(daemon, {"Authorization": "Bearer " + session}))
        self.assertIsNone(name(daemon, {"Cookie": f"{cookie_name}={secret(ada)}"}))

        browser = sign_in(daemon, ada)
        self.assertEqual(daemon.get("/api/v1/session", browser), {"tokens_required": True, "name": "ada"})
        self.assertEqual(daemon.post({"expr": "a"}, headers=browser).json["author"], "ada")
        self.assertEqual(daemon.post({"expr": "a"}, headers=browser | {"Origin": "http://x.example"}).status, 403)

    def test_a_session_outlasts_a_restart_and_ends_at_sign_out_or_with_its_token(self):
        daemon = self.start("--require-tokens")
        ada, bob = daemon.token("ada"), daemon.token("bob")
        desk, phone, shared = (sign_in(daemon, ada) for _ in range(3))
        daemon.stop()
        daemon.start()
        self.assertIn("Max-Age=0", daemon.call("DELETE", "/api/v1/session", headers=desk).headers["Set-Cookie"])
        self.assertEqual(daemon.post({"expr": "a"}, headers=desk).refusal, UNAUTHORIZED)
        taken_over = sign_in(daemon, bob, shared)
        self.assertEqual([name(daemon, one) for one in (ada, phone, shared, taken_over)], ["ada", "ada", None, "bob"])
        daemon.token("ada")
        daemon.command("token", "revoke", "bob")
        self.assertEqual([name(daemon, one) for one in (phone, taken_over)], [None, None])

    def test_no_archive_brings_a_revoked_token_back(self):
        daemon = self.start("--require-tokens")
        tokens = [daemon.token(owner) for owner in ("revoked", "replaced", "kept")]
        before, after = daemon.folder / "before", daemon.folder / "after"
        daemon.command("export", before)
        daemon.token("replaced")
        for owner in ("revoked", "replaced"):
            daemon.command("token", "revoke", owner)
        daemon.command("import", before)
        self.assertEqual([name(daemon, token) for token in tokens], [None, None, "kept"])

        daemon.command("export", after)
        for files in ([before, after], [after, before]):
            other = self.start("--require-tokens")
            told = "".join(other.command("import", file).stderr for file in files)
            self.assertEqual([name(other, token) for token in tokens], [None, None, "kept"])
            self.assertIn("Added the token of kept", told)

    def test_a_token_that_cannot_be_printed_is_not_made(self):
        daemon = self.start("--require-tokens")
        ada = daemon.token("ada")
        for redirection in (">/dev/full", ">&-"):
            command = ["sh", "-c", '"$@" ' + redirection, "sh", daemon.executable, "token", "add", "ada", *daemon.store]
            result = subprocess.run(command, capture_output=True, text=True, env=daemon.env, check=False)
            self.assertEqual((result.returncode, name(daemon, ada)), (2, "ada"))
            self.assertIn("cannot write", result.stderr)


class TestOnSqlite(TokenTests, OnSqlite):
    pass


class TestOnPostgres(TokenTests, OnPostgres):
    pass
