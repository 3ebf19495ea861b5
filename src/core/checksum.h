/* The checksum of what the library serialises. */
#ifndef PENTAD_CORE_CHECKSUM_H
#define PENTAD_CORE_CHECKSUM_H

#include "core/base.h"

/* The CRC-32 of zlib and PNG, so that any language can check it. */
uint32_t pentad_crc32(const void *bytes, size_t size);

#endif
