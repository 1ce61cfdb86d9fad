"""Judging URLs and addresses as text. Nothing here opens a socket."""

import pytest

from control_plane.outbound import Outbound, Refused
from control_plane.outbound.addresses import is_public

VENDOR = ("vendor.example",)


@pytest.mark.parametrize(
    "address",
    ["93.184.216.34", "172.32.0.1", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"],
)
def test_public_addresses(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "127.9.9.9", "10.1.2.3", "172.31.0.1", "192.168.1.1", "169.254.7.7", "100.64.0.1"),
        *("198.18.0.1", "203.0.113.5", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1", "fd12::1", "ff02::1", "2001:db8::1", "2606:2800::1%eth0"),
        *("::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::1", "2606:2800::5efe:a01:203", "::10.1.2.3"),
        "not an address",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.example.com/a?b=c",
        "HTTPS://Hooks.Example.COM.:8443/",
        "wss://hooks.example.com/live",
        "https://bücher.example/",
        "https://93.184.216.34/",
        "https://[2606:2800:220:1::1]/",
    ],
)
def test_a_configured_url_may_be_any_public_https_address_but_one_from_a_payload_may_not(url):
    Outbound().check(url)
    with pytest.raises(Refused, match="not one of the provider's hosts"):
        Outbound().check(url, vendor_hosts=VENDOR)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://hooks.example.com/SECRET", "over https"),
        ("ws://hooks.example.com/SECRET", "over wss"),
        ("ftp://hooks.example.com/SECRET", "over https"),
        ("file:///SECRET", "no valid host"),
        ("SECRET/path", "no valid host"),
        ("", "no valid host"),
        ("https://10.1.2.3/SECRET", "not a public address"),
        ("https://[::ffff:10.1.2.3]/SECRET", "not a public address"),
        ("https://１０.１.２.３/SECRET", "not a public address"),
        ("https://167838211/SECRET", "no valid host"),
        ("https://0xa.1.2.3/SECRET", "no valid host"),
        ("https://012.1.2.3/SECRET", "no valid host"),
        ("https://10.1/SECRET", "no valid host"),
        ("https://localhost./SECRET", "not a public host"),
        ("https://db.internal/SECRET", "not a public host"),
        ("https://me:SECRET@hooks.example.com/", "user name or password"),
        ("https://hooks.example.com\\@10.1.2.3/SECRET", "backslash"),
        ("https://hooks.example.com/SECRET\r\nX: y", "control character"),
        ("https://hooks.example.com:0/SECRET", "no valid port"),
        ("https://hooks.example.com:70000/SECRET", "no valid host and port"),
        ("https://[nonsense/SECRET", "no valid host"),
        pytest.param("https://hooks.example.com/" + "SECRET" * 2000, "longer than 8192", id="long"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(url, cause):
    with pytest.raises(Refused, match=cause) as refusal:
        Outbound().check(url)
    assert "secret" not in str(refusal.value).lower()


@pytest.mark.parametrize(
    "host", ["notvendor.example", "vendor.example.other.example", "other.example#.vendor.example"]
)
def test_a_vendors_domain_covers_its_subdomains_and_no_lookalike(host):
    Outbound().check("https://vendor.example/", vendor_hosts=VENDOR)
    Outbound().check("https://eu.calls.vendor.example/", vendor_hosts=VENDOR)
    with pytest.raises(Refused):
        Outbound().check(f"https://{host}/", vendor_hosts=VENDOR)


def test_a_vendor_without_hosts_may_name_none():
    with pytest.raises(Refused):
        Outbound().check("https://vendor.example/", vendor_hosts=())


def test_an_exception_covers_exactly_its_host_and_port():
    guard = Outbound(" 10.1.2.3:9000, Tools.Internal ,[fd12::1]:80,")
    for url in ("http://10.1.2.3:9000/", "ws://tools.internal:1234/", "http://[fd12:0::1]/"):
        guard.check(url, vendor_hosts=VENDOR)
    for url in (
        "http://10.1.2.3:9001/",
        "http://10.1.2.3/",
        "http://a.tools.internal/",
        "https://[fd12::1]/",
    ):
        with pytest.raises(Refused):
            guard.check(url)


@pytest.mark.parametrize(
    "entry", ["http://a.example", "a.example/b", "a.example:0", "a.example:x", "*", "::1"]
)
def test_a_malformed_exception_is_named(entry):
    with pytest.raises(ValueError, match="SIDECAR_ALLOWED_HOSTS") as problem:
        Outbound(f"good.example,{entry}")
    assert repr(entry) in str(problem.value)
