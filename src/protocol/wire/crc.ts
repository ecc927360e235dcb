/** A reflected 32-bit CRC that starts from all ones, and is inverted at the end. */
function reflectedCrc(polynomial: number): (...parts: readonly Uint8Array[]) => number {
  const table = new Int32Array(256).map((_, byte) => {
    let remainder = byte;
    for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? polynomial : 0);
    return remainder;
  });
  return (...parts) => {
    let crc = -1;
    for (const part of parts)
      for (let index = 0; index < part.length; index++) crc = table[(crc ^ part[index]) & 0xff] ^ (crc >>> 8);
    return ~crc >>> 0;
  };
}

/** Castagnoli's, which UET uses. */
export const crc32c = reflectedCrc(0x82f63b78);
/** Ethernet's, which RoCE uses too. */
export const crc32 = reflectedCrc(0xedb88320);
