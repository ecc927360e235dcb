import type { SlurmTopology } from './topology.js';

/**
 * Chooses free nodes in the manner of Slurm's plug-ins: under the lowest switch that has room, the tightest such; and
 * there from as few leaves as possible. Nothing, if too few are free.
 */
export function allocate(
  { neighbourhoods, leaves, nodes }: SlurmTopology,
  count: number,
  isFree: (node: string) => boolean,
): string[] | undefined {
  const [best] = [...neighbourhoods, { level: Number.MAX_SAFE_INTEGER, leaves }]
    .map((near) => ({ ...near, room: new Set(near.leaves.flatMap((leaf) => leaf.nodes.filter(isFree))).size }))
    .filter(({ room }) => room >= count)
    .sort((left, right) => left.level - right.level || left.room - right.room);
  if (best === undefined) return undefined;
  const chosen = new Set<string>();
  const offers = best.leaves.map((leaf) => leaf.nodes.filter(isFree)).sort((left, right) => right.length - left.length);
  while (chosen.size < count) {
    // The rest goes to the smallest leaf that holds it all, if one does.
    const least = offers.findLast((offer) => offer.length >= count - chosen.size)?.length;
    const place = Math.max(
      0,
      offers.findIndex((offer) => offer.length === least),
    );
    for (const node of offers.splice(place, 1)[0]) if (chosen.size < count) chosen.add(node);
  }
  return nodes.filter((node) => chosen.has(node));
}
