/* Numbers from the pcap and pcapng specifications that more than one file needs. */
#ifndef WEIR_CAPTURE_FORMATS_H
#define WEIR_CAPTURE_FORMATS_H

#define PCAP_MAGIC_MICROSECONDS 0xa1b2c3d4u
#define PCAP_MAGIC_NANOSECONDS 0xa1b23c4du
#define PCAPNG_SECTION_HEADER 0x0a0d0d0au

#define LINK_TYPE_ETHERNET 1

#endif
