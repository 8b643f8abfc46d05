"""The server's names and addresses, read from its interfaces without a DNS query."""

import re
import socket
from ipaddress import IPv4Address, ip_address, ip_network

import psutil

from fer_app.hosting.endpoint import Endpoint

PRIVATE_NETWORKS = [
    ip_network(network)
    for network in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "127.0.0.0/8"),
        *("::1/128", "fc00::/7"),
    )
]


def get_local_name() -> str:
    """Return this machine's mDNS name, such as ``raspberrypi.local``."""
    label = re.sub(r"[^a-z0-9]+", "-", socket.gethostname().split(".")[0].lower()).strip("-")
    return f"{label or 'mien'}.local"


def get_private_addresses() -> list[IPv4Address]:
    """Return private IPv4 addresses, ordered: LAN, link-local, container bridges, loopback."""
    interface_stats = psutil.net_if_stats()
    ranked_addresses = [
        (
            address.is_loopback,
            name.startswith(("docker", "br-", "virbr")),
            address.is_link_local,
            address,
        )
        for name, entries in psutil.net_if_addrs().items()
        if name in interface_stats and interface_stats[name].isup
        for entry in entries
        if entry.family == socket.AF_INET
        for address in [IPv4Address(entry.address)]
        if any(address in network for network in PRIVATE_NETWORKS)
    ]
    return [address for *_, address in sorted(ranked_addresses)]


def is_loopback(host: str) -> bool:
    """Check whether a host is this machine.

    Parameters
    ----------
    host : str
        A host name or IP address, without a port.

    Returns
    -------
    bool
        True for ``localhost`` and loopback addresses.
    """
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _list_hosts(endpoint: Endpoint) -> list[str]:
    if endpoint.host != "0.0.0.0":
        return [endpoint.host]
    lan_addresses = [str(address) for address in get_private_addresses() if not address.is_loopback]
    return [*lan_addresses[:1], get_local_name()]


def get_app_urls(endpoint: Endpoint | None = None) -> list[str]:
    """List the base URLs of the app, the most widely reachable first.

    Parameters
    ----------
    endpoint : Endpoint, optional
        The server. Defaults to this process's settings.

    Returns
    -------
    list of str
        URLs without a trailing slash.
    """
    endpoint = endpoint or Endpoint.from_settings()
    if endpoint.public_url:
        return [endpoint.public_url.rstrip("/")]
    return [f"https://{host}:{endpoint.port}" for host in _list_hosts(endpoint)]


def get_join_url(code: str, endpoint: Endpoint | None = None) -> str:
    """Build the URL that carries the join code.

    Parameters
    ----------
    code : str
        The join code.
    endpoint : Endpoint, optional
        The server. Defaults to this process's settings.

    Returns
    -------
    str
        The URL.
    """
    return f"{get_app_urls(endpoint)[0]}/join?code={code}"


def get_setup_url(endpoint: Endpoint | None = None) -> str | None:
    """Build the URL of the set-up page.

    Parameters
    ----------
    endpoint : Endpoint, optional
        The server. Defaults to this process's settings.

    Returns
    -------
    str or None
        None if the server does not sign its own certificate.
    """
    endpoint = endpoint or Endpoint.from_settings()
    if endpoint.setup_port is None:
        return None
    return f"http://{_list_hosts(endpoint)[0]}:{endpoint.setup_port}"
