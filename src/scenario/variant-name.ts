/** The fabrics of a variant such as `sue:links=8+uec`, each as its preset and then its changes. */
export function partsOfVariant(variant: string): string[][] {
  return variant.split(/\+(?=[a-z])/i).map((part) => {
    const [preset, ...changes] = part.split(':');
    return [preset.toLowerCase(), ...changes];
  });
}

/** With its presets' names in lower case. */
export function speltVariant(variant: string): string {
  return partsOfVariant(variant)
    .map((part) => part.join(':'))
    .join('+');
}
