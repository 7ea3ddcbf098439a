#include "host_fullmatch/output/ip_protocols.h"

const char *ip_protocol_name(uint8_t number)
{
    /* clang-format off */
    static const char *const NAMES[UINT8_MAX + 1] = {
        [0] = "HOPOPT", "ICMP", "IGMP", "GGP", "IP-in-IP", "ST",
        [6] = "TCP", "CBT", "EGP", "IGP", "BBN-RCC-MON", "NVP-II",
        [12] = "PUP", "ARGUS", "EMCON", "XNET", "CHAOS", "UDP",
        [18] = "MUX", "DCN-MEAS", "HMP", "PRM", "XNS-IDP", "TRUNK-1",
        [24] = "TRUNK-2", "LEAF-1", "LEAF-2", "RDP", "IRTP", "ISO-TP4",
        [30] = "NETBLT", "MFE-NSP", "MERIT-INP", "DCCP", "3PC", "IDPR",
        [36] = "XTP", "DDP", "IDPR-CMTP", "TP++", "IL", "IPv6",
        [42] = "SDRP", "IPv6-Route", "IPv6-Frag", "IDRP", "RSVP", "GRE",
        [48] = "DSR", "BNA", "ESP", "AH", "I-NLSP", "SwIPe",
        [54] = "NARP", "MOBILE", "TLSP", "SKIP", "IPv6-ICMP", "IPv6-NoNxt",
        [60] = "IPv6-Opts", "Any", "CFTP", "Any", "SAT-EXPAK", "KRYPTOLAN",
        [66] = "RVD", "IPPC", "Any", "SAT-MON", "VISA", "IPCU",
        [72] = "CPNX", "CPHB", "WSN", "PVP", "BR-SAT-MON", "SUN-ND",
        [78] = "WB-MON", "WB-EXPAK", "ISO-IP", "VMTP", "SECURE-VMTP", "VINES",
        [84] = "TTP", "NSFNET-IGP", "DGP", "TCF", "EIGRP", "OSPF",
        [90] = "Sprite-RPC", "LARP", "MTP", "AX.25", "OS", "MICP",
        [96] = "SCC-SP", "ETHERIP", "ENCAP", "Any", "GMTP", "IFMP",
        [102] = "PNNI", "PIM", "ARIS", "SCPS", "QNX", "A/N",
        [108] = "IPComp", "SNP", "Compaq-Peer", "IPX-in-IP", "VRRP", "PGM",
        [114] = "Any", "L2TP", "DDX", "IATP", "STP", "SRP",
        [120] = "UTI", "SMP", "SM", "PTP", "IS-IS", "FIRE",
        [126] = "CRTP", "CRUDP", "SSCOPMCE", "IPLT", "SPS", "PIPE",
        [132] = "SCTP", "FC", "RSVP-E2E-IGNORE", "Mobility", "UDPLite", "MPLS-in-IP",
        [138] = "manet", "HIP", "Shim6", "WESP", "ROHC", "Ethernet",
    };
    /* clang-format on */
    return NAMES[number];
}
