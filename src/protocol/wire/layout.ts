/** A field's name and bits. A negative width is that of a signed field, and one without a name is reserved. */
export type Field = readonly [name: string, bits: number];

/** Big-endian fields that add up to whole bytes. */
export type HeaderLayout = readonly Field[];

/** One bit is a boolean, and more than 48 a bigint. Reserved bits appear only if set, as `reservedAt` their first bit. */
export type Fields = Record<string, number | boolean | bigint | undefined>;

const MOST_NUMBER_BITS = 48;

export function countHeaderBytes(layout: HeaderLayout): number {
  return layout.reduce((sum, [, bits]) => sum + Math.abs(bits), 0) / 8;
}

function fieldName(name: string, bit: number): string {
  return name || `reservedAt${bit}`;
}

/** `bytes` must hold all of the layout. */
export function readFields(layout: HeaderLayout, bytes: Uint8Array): Fields {
  const length = countHeaderBytes(layout);
  const all = bytes.subarray(0, length).reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  const fields: Fields = {};
  let bit = 0;
  for (const [name, width] of layout) {
    const bits = Math.abs(width);
    const value = (width < 0 ? BigInt.asIntN : BigInt.asUintN)(bits, all >> BigInt(8 * length - bit - bits));
    if (name !== '' || value !== 0n)
      fields[fieldName(name, bit)] = bits === 1 ? value === 1n : bits > MOST_NUMBER_BITS ? value : Number(value);
    bit += bits;
  }
  return fields;
}

/** A field that is left out is 0. One that does not fit is a fault of the caller's. */
export function writeFields(layout: HeaderLayout, fields: Fields): Uint8Array {
  let [all, bit] = [0n, 0];
  for (const [name, width] of layout) {
    const [bits, value] = [Math.abs(width), BigInt(fields[fieldName(name, bit)] ?? 0)];
    if ((width < 0 ? BigInt.asIntN : BigInt.asUintN)(bits, value) !== value)
      throw new RangeError(`${name} has ${bits} bits, and cannot hold ${value}`);
    all = (all << BigInt(bits)) | BigInt.asUintN(bits, value);
    bit += bits;
  }
  return new Uint8Array(bit / 8).map((_, byte) => Number((all >> BigInt(bit - 8 * (byte + 1))) & 0xffn));
}
