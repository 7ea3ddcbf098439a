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
    bittorrent-dht dhcp dnp3 enip file ftp-data http2 ike ikev2 imap krb5 modbus mqtt nfs ntp pgsql
    pkthdr pop3 quic rdp rfb sip snmp telnet tftp
    """
)

KEYWORDS = _words(
    """
    alert app-layer-event app-layer-protocol asn1 base64_data base64_decode ber_data ber_skip bsize
    bufferlen bypass compress_whitespace config cvs datarep dataset decode-event dotprefix
    engine-event file.data file.magic file.name file_data file_type fileext filemagic filemd5
    filename filesha1 filesha256 filesize filestore flow.age flowint flowvar frame ftpbounce
    ftpdata_command geoip header_lowercase hostbits icmpv4-csum icmpv4.hdr icmpv6-csum icmpv6.hdr
    ip.dst ip.src iprep ipv4-csum ipv4.hdr ipv6.hdr js_data l3_proto logto lua luajit modbus
    nfq_set_mark pcrexform pkt_data pktvar protected_content raw_data react regex rem replace
    requires resp rpc sd_pattern service session stream-event stream_reassemble
    strip_pseudo_headers strip_whitespace tag tcp.hdr tcpv4-csum tcpv6-csum to_lowercase to_md5
    to_sha1 to_sha256 to_uppercase udp.hdr udpv4-csum udpv6-csum uricontent urilen url_decode
    vba_data xbits xor
    """
)

_PROTOCOL_PREFIXES = PROTOCOLS | _words("cip dce dcerpc dns ftp gtp http ja4 smb smtp ssh ssl tls")


def is_protocol_keyword(name: str) -> bool:
    """Whether it has the form of http.uri or dce_iface."""
    prefix, dot, _ = name.replace("_", ".").partition(".")
    return bool(dot) and prefix in _PROTOCOL_PREFIXES
