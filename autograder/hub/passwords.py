"""First passwords. Each is good only for choosing a password of one's own."""

import csv
import io
import secrets
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from autograder.files import write_whole
from autograder.hub.accounts import account_name, own_accounts
from autograder.hub.folder import HubFolder
from autograder.hub.signing_out import request_sign_out
from autograder.hub.system import run

SHORTEST, LONGEST = 10, 200
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def first_passwords(file: Path) -> dict[str, str]:
    """By account."""
    return {row["account"]: row["password"] for row in _rows(file)}


def give_first_passwords(hub: HubFolder, logins: Iterable[str], new: Collection[str]) -> list[str]:
    """To each new account, and to whoever has no line in the file. Returns their logins.

    The line of an account that has gone is dropped, so that an erased or changed id does not stay in it.
    """
    before = {row["account"]: row for row in _rows(hub.passwords)}
    accounts = {login: account_name(hub, login) for login in logins}
    existing = own_accounts(hub).union(accounts.values())
    rows = {account: row for account, row in before.items() if account in existing}
    fresh = {
        account: {"login": login, "password": _random_password(), "account": account}
        for login, account in accounts.items()
        if login in new or account not in rows
    }
    if fresh:
        set_passwords({account: row["password"] for account, row in fresh.items()})
        request_sign_out(hub, (row["login"] for row in fresh.values()))
    if fresh or rows != before:
        writer = csv.DictWriter(
            table := io.StringIO(), ["login", "password", "account"], extrasaction="ignore"
        )
        writer.writeheader()
        writer.writerows((rows | fresh).values())
        write_whole(hub.passwords, table.getvalue())
        hub.passwords.chmod(0o600)
    return [row["login"] for row in fresh.values()]


def fault_in(chosen: str, again: str, old: Iterable[str]) -> str | None:
    """Why it cannot be someone's new password."""
    if chosen != again:
        return "The two new passwords differ."
    # A line break would let it name a second account to `chpasswd`.
    if not (SHORTEST <= len(chosen) <= LONGEST and chosen.isprintable()):
        return f"A new password needs {SHORTEST} to {LONGEST} ordinary characters."
    return "The new password must differ from the one that you had." if chosen in old else None


def set_passwords(by_account: Mapping[str, str]) -> None:
    run("chpasswd", text="".join(f"{account}:{word}\n" for account, word in by_account.items()))


def _rows(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines())) if file.exists() else []


def _random_password() -> str:
    return "-".join("".join(secrets.choice(_UNMISTAKABLE) for _ in range(5)) for _ in range(3))
