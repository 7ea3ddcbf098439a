"""Names that Suricata or Snort know and Weir does not honour, so that they are not called typos."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ACTIONS = _words(
    """
    config log activate dynamic react rewrite
    """
)

SNORT_DIRECTIVES = _words(
    """
    var ipvar portvar include preprocessor output ruletype suppress threshold event_filter
    rate_filter
    """
)

PROTOCOLS = _words(
    """
    bittorrent-dht dhcp dnp3 enip ftp-data http2 ike ikev2 imap krb5 modbus mqtt nfs ntp pgsql
    pkthdr pop3 quic rdp rfb sip snmp telnet tftp
    """
)

KEYWORDS = _words(
    """
    app-layer-event appids asn1 ber_data ber_skip config cvs datarep dataset decode-event
    engine-event file.magic file_meta file_type filemagic filemd5 filesha1 filesha256 filesize
    filestore flow.age flowvar frame ftpdata_command geoip icmpv4-csum icmpv6-csum ip.dst ip.src
    iprep ipv4-csum js_data logto lua luajit md5 modbus nfq_set_mark pktvar
    protected_content react replace resp rpc sd_pattern session sha256 sha512 so soid stream-event
    stream_reassemble tcpv4-csum tcpv6-csum template2 udpv4-csum udpv6-csum vba_data
    """
)

_PROTOCOL_PREFIXES = PROTOCOLS | _words("cip dce dcerpc dns ftp gtp http ja4 smb smtp ssh ssl tls")


def is_protocol_keyword(name: str) -> bool:
    """Whether it has the form of http.uri or dce_iface."""
    prefix, dot, _ = name.replace("_", ".").partition(".")
    return bool(dot) and prefix in _PROTOCOL_PREFIXES
