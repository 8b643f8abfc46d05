import time

import pytest
from itsdangerous import TimestampSigner

from fer_app.hosting.access import VISITOR_COOKIE, NetworkAccess
from fer_app.hosting.rate_limiter import TooManyAttempts
from fer_core import MienError


def create_cookies(policy):
    return {VISITOR_COOKIE: policy.issue_token(policy.code, "client")}


def test_password_is_hashed_changeable_and_rate_limited(home):
    policy = NetworkAccess()
    password = policy.create_initial_password()
    assert policy.create_initial_password() is None
    assert password not in (home / "access.json").read_text()
    assert policy.is_password(password, "a")
    NetworkAccess().set_password("a longer secret")
    assert not any(policy.is_password(password, "a") for _ in range(5))
    with pytest.raises(TooManyAttempts):
        policy.is_password("a longer secret", "a")
    assert policy.is_password("a longer secret", "b")


@pytest.mark.parametrize(("elapsed_days", "is_valid"), [(-200, True), (29, True), (31, False)])
def test_token_expires_but_tolerates_clock_rollback(monkeypatch, elapsed_days, is_valid):
    cookies = create_cookies(policy := NetworkAccess())
    system_time = time.time() + elapsed_days * 86400
    monkeypatch.setattr(time, "time", lambda: system_time)
    assert policy.is_visitor(cookies) == is_valid


def test_token_format_of_previous_release_is_accepted():
    policy = NetworkAccess()
    token = TimestampSigner(policy._read_credentials().signing_key).sign("visitor").decode()
    assert policy.is_visitor({VISITOR_COOKIE: token})


def test_renew_code_revokes_all_tokens_but_exempt_one():
    policy = NetworkAccess()
    teacher, pupil = create_cookies(policy), create_cookies(policy)
    for _ in range(2):
        policy.renew_code(exempt_cookies=teacher)
        assert policy.is_visitor(teacher) and not policy.is_visitor(pupil)
    policy.renew_code(exempt_cookies=pupil)  # a revoked token cannot be reinstated
    assert not any(map(policy.is_visitor, (teacher, pupil, {}, {VISITOR_COOKIE: "a.b.c"})))


def test_renew_code_can_be_undone_until_next_change():
    policy = NetworkAccess()
    code, cookies = policy.code, create_cookies(policy)
    restore_code = policy.renew_code()
    policy.set_password("a longer secret")
    restore_code()
    assert policy.code == code and policy.is_visitor(cookies)
    assert policy.is_password("a longer secret", "client")
    restore_code = policy.renew_code()
    policy.renew_code()
    with pytest.raises(MienError, match="changed again"):
        restore_code()
