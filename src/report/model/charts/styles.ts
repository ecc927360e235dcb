/** As many as the page has colours. Further styles repeat those, with other dashes and symbols. */
export const COLOURS = 14;

/**
 * A preset's usual style is its place here; one that is not listed takes a free style. Those that are most often compared
 * have the colours that differ most.
 */
const USUAL_ORDERS = [
  'uec roce infiniband jericho3 spectrum-x srd tomahawk eqds slingshot silicon-one roce-meta roce-oracle truefabric tpu-ocs',
  'uec-compressed sue nvlink5 ualink nvlink4 cxl infinity-fabric gaudi3 tenstorrent',
].map((names) => names.split(' '));

function defaultStyle(preset: string): number {
  return Math.max(...USUAL_ORDERS.map((order) => order.indexOf(preset)));
}

/** A style for each fabric: its preset's usual one, unless another has that. Plain presets choose before variants. */
export function assignStyles(fabrics: readonly string[]): Map<string, number> {
  const [styles, taken] = [new Map<string, number>(), new Set<number>()];
  const offer = (styleOf: (fabric: string) => number): void => {
    for (const fabric of fabrics) {
      const style = styles.has(fabric) ? -1 : styleOf(fabric);
      if (style < 0 || taken.has(style)) continue;
      styles.set(fabric, style);
      taken.add(style);
    }
  };
  offer(defaultStyle);
  // Of `nvlink5+infiniband`, the scale-out fabric's comes first.
  for (const part of [-1, 0]) offer((fabric) => defaultStyle(fabric.split('+').at(part)?.split(':')[0] ?? ''));
  let free = 0;
  offer(() => {
    while (taken.has(free)) free++;
    return free;
  });
  return styles;
}

export function styleAlone(fabric: string): number {
  return assignStyles([fabric]).get(fabric) ?? 0;
}
