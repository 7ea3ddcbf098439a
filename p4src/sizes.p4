// The number of entries that each table is promised to hold.
#ifndef WEIR_SIZES_P4
#define WEIR_SIZES_P4

#define BLOCK_LIST_SIZE 65536
#define ADDRESS_GROUPS_SIZE 131072
#define SELECT_SIZE 1024
#define POLICY_SIZE 65536
#define MARKING_SIZE 4096
#define MIRRORING_SIZE 4096
#define RULE_CLASSES_SIZE 262144
#define FORWARD_SIZE 256

// Room for 2^n diversions to honeypots, and as many of their connections.
#define DIVERSION_BITS 16

#endif
