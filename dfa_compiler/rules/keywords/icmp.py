"""The keywords that test the ICMP and ICMPv6 headers."""

from dfa_compiler.model import Field
from dfa_compiler.rules.comparisons import compared_field
from dfa_compiler.rules.values import U8, U16, U32

KEYWORDS = {
    "itype": compared_field(Field.ICMP_TYPE, U8),
    "icode": compared_field(Field.ICMP_CODE, U8),
    "icmp_id": compared_field(Field.ICMP_ID, U16),
    "icmp_seq": compared_field(Field.ICMP_SEQUENCE, U16),
    "icmpv6.mtu": compared_field(Field.ICMPV6_MTU, U32),
}
