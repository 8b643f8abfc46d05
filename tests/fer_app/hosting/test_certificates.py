import shutil
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address
from unittest.mock import patch

import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

from fer_app.hosting import addresses, certificates, clock, tls
from training.sources import ROOT

TRUE_TIME = datetime(2031, 6, 1, tzinfo=UTC)
LOCALHOST = x509.DNSName("localhost")


def issue_certificate(system_time=TRUE_TIME):
    with patch.object(clock, "datetime", **{"now.return_value": system_time}):
        path = certificates.ensure_server_certificate()
    return x509.load_pem_x509_certificate(path.read_bytes())


def verify_certificate(certificate, name=LOCALHOST, browser_time=TRUE_TIME):
    builder = PolicyBuilder().store(Store([certificates.ensure_authority()[1]])).time(browser_time)
    return builder.build_server_verifier(name).verify(certificate, [])


def test_server_certificate_is_valid_private_and_within_ios_limit(home):
    certificate = issue_certificate()
    assert verify_certificate(certificate, x509.DNSName(addresses.get_local_name()))
    assert certificate.not_valid_after_utc - certificate.not_valid_before_utc <= timedelta(days=825)
    assert {path.stat().st_mode & 0o777 for path in home.rglob("*.pem")} == {0o600}


def test_authority_cannot_sign_public_names(monkeypatch):
    monkeypatch.setattr(addresses, "get_local_name", lambda: "bank.example.com")
    with pytest.raises(VerificationError, match="constraint"):
        verify_certificate(issue_certificate(), x509.DNSName("bank.example.com"))


def test_server_certificate_is_reissued_for_new_address(monkeypatch):
    first, authority = issue_certificate(), certificates.ensure_authority()[1]
    assert issue_certificate(TRUE_TIME + timedelta(days=30)) == first
    monkeypatch.setattr(addresses, "get_private_addresses", lambda: [IPv4Address("192.168.9.9")])
    assert verify_certificate(issue_certificate(), x509.IPAddress(IPv4Address("192.168.9.9")))
    assert certificates.ensure_authority()[1] == authority


@pytest.mark.parametrize("clock_error_days", [-364, -90, 90, 364])
def test_server_certificate_tolerates_clock_error_at_every_age(clock_error_days):
    for elapsed_days in range(0, 1000, 40):
        browser_time = TRUE_TIME + timedelta(days=elapsed_days)
        certificate = issue_certificate(browser_time + timedelta(days=clock_error_days))
        assert verify_certificate(certificate, browser_time=browser_time)


def test_server_certificate_tolerates_clock_reset_to_epoch():
    certificate = issue_certificate(datetime(1970, 1, 1, tzinfo=UTC))
    assert verify_certificate(certificate, browser_time=datetime(2027, 9, 1, tzinfo=UTC))


def test_browser_time_corrects_clock_that_is_years_behind():
    system_time = TRUE_TIME - timedelta(days=1200)
    with pytest.raises(VerificationError):
        verify_certificate(issue_certificate(system_time))
    for timestamp in ("2050-01-01T00:00:00Z", "2031-06-01T00:00:00.000Z", "", "9999-01-01T00:00Z"):
        clock.record_browser_time(timestamp)
    assert verify_certificate(issue_certificate(system_time))
    # The stored report must not override a later clock.
    later_time = TRUE_TIME + timedelta(days=2000)
    assert verify_certificate(issue_certificate(later_time), browser_time=later_time)


@pytest.mark.parametrize("clock_error_days", [-200, 200])
def test_stored_authority_is_kept_and_signs_on_wrong_clock(home, monkeypatch, clock_error_days):
    stored_directory = ROOT / "tests" / "stored" / "9aee51d" / "certificates"
    shutil.copytree(stored_directory, home / "certificates")
    monkeypatch.setattr(addresses, "get_local_name", lambda: "raspberrypi.local")
    monkeypatch.setattr(addresses, "get_private_addresses", list)
    stored = x509.load_pem_x509_certificate((stored_directory / "server.pem").read_bytes())
    system_time = stored.not_valid_before_utc + timedelta(days=2)
    browser_time = system_time - timedelta(days=clock_error_days)
    assert verify_certificate(issue_certificate(system_time), browser_time=browser_time)
    authority_pem = (home / "certificates" / "authority.pem").read_bytes()
    assert authority_pem == (stored_directory / "authority.pem").read_bytes()


def perform_handshake(server_context, host):
    """Run a verified TLS handshake in memory, and return the server's end."""
    client_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client_context.load_verify_locations(
        certificates.ensure_server_certificate().with_name("authority.pem")
    )
    upstream, downstream = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = client_context.wrap_bio(downstream, upstream, server_hostname=host)
    server = server_context.wrap_bio(upstream, downstream, server_side=True)
    for end in (client, server) * 3:
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    assert client.getpeercert()
    return server


def test_renewal_swaps_context_and_leaves_used_one_unchanged(monkeypatch):
    renewer = tls.CertificateRenewer()
    used_context = perform_handshake(renewer.listener_context, "localhost").context
    monkeypatch.setattr(addresses, "get_private_addresses", lambda: [IPv4Address("192.168.9.9")])
    renewer.renew_certificate()
    # A client sends no server name for an IP address.
    assert perform_handshake(renewer.listener_context, "192.168.9.9").context is not used_context
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        perform_handshake(used_context, "192.168.9.9")
