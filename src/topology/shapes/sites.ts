import { farNodeOf, type LinkKind, layerOf, linkOf, type Topology } from '../topology.js';
import { Cabling } from './cabling.js';

/** Copies of one Clos. Each pair is joined by `links` long links, dealt out over their top switches. */
export function buildSites(site: Topology, count: number, links: number, longLink: LinkKind): Topology {
  const cabling = new Cabling(count * site.endpointCount);
  for (const layer of site.layers.slice(1)) cabling.addLayer({ ...layer, count: count * layer.count });
  const nodeAt = (index: number, node: number): number => {
    const layer = layerOf(site, node);
    return count * layer.firstNode + index * layer.count + node - layer.firstNode;
  };
  const top = site.layers[site.layers.length - 1];
  for (let index = 0; index < count; index++) {
    for (const [port, node] of site.nodeOfPort.entries()) {
      if (port < site.peerOfPort[port])
        cabling.join(nodeAt(index, node), nodeAt(index, farNodeOf(site, port)), linkOf(site, port));
    }
  }
  for (let near = 0; near < count; near++) {
    for (let far = near + 1; far < count; far++) {
      for (let link = 0; link < links; link++) {
        const node = top.firstNode + (link % top.count);
        cabling.join(nodeAt(near, node), nodeAt(far, node), longLink);
      }
    }
  }
  const groupOf = (node: number): number => {
    const layer = layerOf(site, Math.floor(node / count));
    return Math.floor((node - count * layer.firstNode) / layer.count);
  };
  return cabling.build({ kind: 'graph', circuits: false }, [
    { name: 'site', endpointsPerGroup: site.endpointCount, groupOf },
  ]);
}
